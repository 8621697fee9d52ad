import { setTimeout as sleep } from "node:timers/promises";
import { Option, type Command } from "commander";
import {
  reviewAll,
  stampsOf,
  type BulkAction,
  type BulkItem,
  type BulkRequest,
  type BulkType,
  type Reviewed,
} from "@/lib/model/bulk";
import { describeAction, describeCounts } from "@/lib/model/bulk-words";
import { ReasonCode } from "@/lib/model/cleanup";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Offshoot } from "@/lib/model/service";
import { currentEnvironment } from "./current-environment";
import type { JsonOutputs } from "./documents";
import { duration, filled, collectFilled } from "./flags";
import { exitCodes, type Invocation, interruptedError, usageError } from "./invocation";
import { serverAddress } from "./addresses";
import { bulkMarkdown, printBulkItem, printReview, reviewMarkdown } from "./print/bulk";
import { printWarnings } from "./print/problem";

export interface SelectionFlags {
  selector?: string[];
  olderThan?: string;
  stale?: ReasonCode | true;
  project?: string;
  dryRun?: boolean;
  yes?: boolean;
}

const POLL_MS = 500;
export const EVERY_ITEM = 100_000;

export const selectorOption = (): Option =>
  new Option("-l, --selector <selector>", "by label, such as team=checkout,tier!=qa").argParser(collectFilled);

export function addFilterFlags(command: Command): Command {
  return command
    .addOption(selectorOption())
    .option("--older-than <duration>", "last deployed at least this long ago", duration);
}

/** Adds `--project`, `--dry-run` and `--yes` too, unless the command has its own. */
export function addSelectionFlags(command: Command): Command {
  addFilterFlags(command.optionsGroup("Instead of a name, all that match:")).addOption(
    new Option("--stale [reason]", "in the clean-up queue, for any reason or for this one").choices(ReasonCode.options),
  );
  if (command.options.some(({ long }) => long === "--yes")) return command;
  return command
    .option("-p, --project <project>", "and only this project's", filled)
    .option("--dry-run", "only show which they are")
    .option("-y, --yes", "do not ask; needed when there is no terminal");
}

/** Whether the flags choose the environments. `named` is a name or a branch, if one is given. */
export function isSelection({ selector, olderThan, stale }: SelectionFlags, named: string | undefined): boolean {
  const selects = (selector ?? olderThan ?? stale) !== undefined;
  if (!selects || named === undefined) return selects;
  throw usageError(
    `${named} is named, and --selector, --older-than or --stale is given too.`,
    "Either name environments or select them.",
  );
}

/** For a command that takes one name in place of a selection. */
export async function requireName(
  invocation: Invocation,
  name: string | undefined,
  { dryRun, project }: SelectionFlags,
): Promise<string> {
  const fix = "Give NAME, or select environments with --selector, --older-than or --stale.";
  if (dryRun || project) throw usageError(`${dryRun ? "--dry-run" : "--project"} goes with a selection.`, fix);
  return name ?? currentEnvironment(invocation, fix);
}

/** The review of all that match. What Select all passes over in the dashboard is left alone here too. */
async function reviewSelection(
  { terminal }: Invocation,
  offshoot: Offshoot,
  type: BulkType,
  { selector, olderThan, stale, project }: SelectionFlags,
): Promise<Reviewed[]> {
  const { items, warnings } = await offshoot.queue({
    selector: selector?.join(","),
    olderThan,
    project,
    limit: EVERY_ITEM,
    ...(stale === undefined ? { show: "all" } : { reason: stale === true ? undefined : stale }),
  });
  terminal.note(warnings, printWarnings);
  // A leftover has lost its labels and its pin with its record, so a selector or an age says nothing about it.
  const matching = items.filter(({ origin }) => stale !== undefined || origin !== "leftover");
  const reviewed = new Map<string, Reviewed>();
  const names = matching.flatMap((item) => (item.caution ? [] : qualifiedName(item)));
  for await (const batch of reviewAll(offshoot, type, names)) {
    for (const item of batch) reviewed.set(qualifiedName(item), item);
    terminal.live([`Reviewed ${reviewed.size} of ${names.length}`]);
  }
  terminal.live([]);
  const untouched = { stamp: null, deletes: [], storedData: [], warnings: [] };
  return matching.map(({ name, cluster, project, branch, owner, requested, monthlyCost, caution }) => {
    const item = reviewed.get(qualifiedName({ name, cluster }));
    if (!item) return { name, cluster, project, branch, owner, requested, ...untouched, refusal: caution };
    // Straight on the cluster, only the queue has seen the pods.
    return type === "teardown" && monthlyCost && !item.monthlyCost ? { ...item, requested, monthlyCost } : item;
  });
}

async function reviewNamed(offshoot: Offshoot, type: BulkType, names: string[]): Promise<Reviewed[]> {
  const items: Reviewed[] = [];
  for await (const batch of reviewAll(offshoot, type, names)) items.push(...batch);
  return items;
}

/** Prints each result as it comes. */
async function follow({ terminal, signal }: Invocation, offshoot: Offshoot, started: BulkAction): Promise<BulkAction> {
  const said = new Set<string>();
  try {
    for (let action = started; ; action = await offshoot.bulkAction(action.id)) {
      for (const item of action.items) {
        if (item.state === "queued" || item.state === "working" || said.has(qualifiedName(item))) continue;
        said.add(qualifiedName(item));
        terminal.show(item, (shown, style) => printBulkItem(shown, action.type, style));
      }
      if (action.endedAt !== null) return action;
      terminal.live([describeCounts(action)]);
      await sleep(POLL_MS, undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    const [message, fix] = serverAddress()
      ? ["The server carries on.", "The dashboard's Clean-up screen shows how it ends, and can stop it."]
      : [`${said.size} of ${started.items.length} had ended.`, "Run the same command again to finish."];
    throw interruptedError(message, fix);
  } finally {
    terminal.live([]);
  }
}

/** Reviews, asks, and works on exactly what was reviewed. `names` stand in for a selection, and each must be done. */
export async function actOnSelection(
  invocation: Invocation,
  request: Omit<BulkRequest, "items">,
  flags: SelectionFlags & { wait?: boolean },
  names: string[] = [],
): Promise<void> {
  const { terminal } = invocation;
  const { type } = request;
  if (!flags.yes && !flags.dryRun && !terminal.interactive)
    throw usageError(
      "A selection must be confirmed, and there is no terminal to ask on.",
      "Add --yes, or add --dry-run to see which environments it has.",
    );
  if (flags.wait === false && !serverAddress())
    throw usageError("With no server, the work on a selection ends when this command does.", "Leave out --no-wait.");
  const offshoot = await invocation.connect();
  const reviewing =
    names.length > 0 ? reviewNamed(offshoot, type, names) : reviewSelection(invocation, offshoot, type, flags);
  const review: JsonOutputs["review"] = { type, items: await reviewing };
  const items = stampsOf(review.items);
  if (items.length < names.length) invocation.exitCode = exitCodes.failed;
  if (flags.dryRun || items.length === 0)
    return terminal.answer(
      review,
      (shown, style) => [...printReview(shown, style), style.dim("Nothing was changed.")],
      reviewMarkdown,
    );

  terminal.note(review, (shown, style) => [...printReview(shown, style), ""]);
  if (!flags.yes) await invocation.confirm(`${describeAction(type, items.length)}?`);
  const started = await offshoot.startBulk({ ...request, items });
  invocation.started.add(started);
  const action = flags.wait === false ? started : await follow(invocation, offshoot, started);
  const left = review.items.flatMap(({ name, cluster, project, branch, stamp, refusal }): BulkItem[] =>
    stamp === null ? [{ name, cluster, project, branch, state: "skipped", detail: refusal }] : [],
  );
  const counts = { ...action.counts, skipped: action.counts.skipped + left.length };
  if (counts.failed > 0 || counts.done < names.length) invocation.exitCode = exitCodes.failed;
  terminal.answer(
    { ...action, counts, items: [...action.items, ...left] },
    (shown, style) => ["", style.bold(`${describeCounts(shown)}.`)],
    bulkMarkdown,
  );
}
