import pLimit from "p-limit";
import { contextFor, type Context, type Installation } from "@/lib/operations/context";
import { closeOperation } from "@/lib/operations/runner/record";
import { settleTeardown } from "@/lib/operations/teardown/settle";
import type { LiveIndex } from "@/lib/live/live-index";
import { writingOperation } from "@/lib/live/status";
import type { Status } from "@/lib/model/environment";
import type { RecordHead } from "@/lib/store/record";
import { Chores } from "@/lib/operations/deploy/chores";

/** A follower that is alive stores its own outcome well within this time. */
const FOLLOWER_MS = 10_000;

interface Duty {
  /** While it stays the same, the duty keeps its timer. */
  key: string;
  /** From how long the duty has stood. */
  delay(ageMs: number): number;
  run(): Promise<unknown>;
}

/** Whether nobody followed the operation, and its rollout is recent enough for today's status to be its outcome. */
function awaitsVerdict({ operations: [operation], rollout: { policy } }: RecordHead, now: number): boolean {
  const age = now - Date.parse(operation?.endedAt ?? "");
  return operation?.outcome === "applied" && age < policy.timeoutMs + policy.waitForImageMs + FOLLOWER_MS;
}

function dutyOf(context: Context, index: LiveIndex, name: string): Duty | undefined {
  const view = index.view(name);
  const [operation] = view?.head.operations ?? [];
  if (!view || index.error) return undefined;
  const { head } = view;
  const status = (): Status | undefined => index.state(name, { timeline: false })?.status;
  if (head.intent === "deleting") {
    if (writingOperation(head) && status() !== "failed") return undefined;
    // A finalizer may hold a teardown for days, so the longer it has taken, the less often it is looked at.
    const delay = (ageMs: number): number => Math.min(Math.max(ageMs / 10, 1000), 30_000);
    return { key: `settle ${operation?.id}`, delay, run: () => settleTeardown(context, name) };
  }
  const isOpen = operation?.outcome === "running" || awaitsVerdict(head, context.clock.now());
  if (!operation || !isOpen || writingOperation(head) || head.intent !== "running") return undefined;
  const outcome = status();
  if (outcome !== "ready" && outcome !== "failed") return undefined;
  const run = (): Promise<unknown> =>
    closeOperation(context, head, { outcome, problems: index.state(name)?.problems ?? [] });
  return { key: `${outcome} ${operation.id} ${operation.outcome}`, delay: () => FOLLOWER_MS, run };
}

/**
 * Does for all environments what a follower does for one, until `signal` aborts: it stores finished Jobs, carries out
 * nudges, settles teardowns and closes operations whose follower has died. Several servers may do so at once.
 */
export function tendEnvironments(
  installation: Installation,
  signal: AbortSignal,
  onError: (error: unknown) => void = () => undefined,
): void {
  const { index } = installation;
  if (!index || signal.aborted) return;
  const context = contextFor(installation, { name: "offshoot" }, signal);
  const report = (error: unknown): void => (signal.aborted ? undefined : onError(error));
  const chores = new Chores(context, report);
  const inTurn = pLimit(4);
  const standing = new Map<string, { key: string; timer?: NodeJS.Timeout }>();

  const tend = (name: string): void => {
    const view = index.view(name);
    if (view && !index.error) void chores.attend(view);
    const duty = dutyOf(context, index, name);
    if (duty?.key === standing.get(name)?.key) return;
    clearTimeout(standing.get(name)?.timer);
    standing.delete(name);
    if (!duty) return;

    const slot: { key: string; timer?: NodeJS.Timeout } = { key: duty.key };
    const since = performance.now();
    const stands = (): boolean => standing.get(name) === slot && !signal.aborted;
    const plan = (): void => {
      const attempt = (): void => void inTurn(() => stands() && duty.run().catch(report)).then(plan);
      if (stands()) slot.timer = setTimeout(attempt, duty.delay(performance.now() - since)).unref();
    };
    standing.set(name, slot);
    plan();
  };

  signal.addEventListener("abort", index.onChange(tend));
  for (const { name } of index.heads()) tend(name);
}
