import { parseDuration } from "@/lib/model/duration";
import type { EnvironmentState } from "@/lib/model/environment";
import type { Pending } from "@/lib/model/forge";
import { problem, type Problem } from "@/lib/model/problem";
import type { Offshoot } from "@/lib/model/service";
import { within, withTimeout } from "@/lib/model/waiting";
import { hasCommit, isNewestCommit, isStanding, waitVerdict, type WaitFacts } from "./wait-verdict";

/** No event tells of a launch that is pending, so the inbox is read this often until there is an environment. */
const POLL_MS = 5000;
/** Some CI systems end a job that prints nothing for minutes. */
const HEARTBEAT_MS = 60_000;
/** A commit that was deployed before may be pushed again, and a server needs this long to hear of it. */
const REPUSH_MS = 10_000;

interface Waiting {
  name: string;
  commit?: string;
  timeout: string;
  signal: AbortSignal;
  say(why: string): void;
}

async function pendingLaunch(offshoot: Offshoot, name: string): Promise<Pending | undefined> {
  const inbox = await offshoot.inbox().catch(() => undefined);
  return inbox?.pending.find(({ environment }) => environment === name);
}

async function wasDeployed(offshoot: Offshoot, name: string, commit: string): Promise<boolean> {
  const history = await offshoot.history(name).catch(() => undefined);
  return history?.items.some((revision) => hasCommit(commit, revision)) ?? false;
}

/** Follows an environment's stream to a verdict. It has succeeded if there are no problems. */
export async function waitForDeploy(
  offshoot: Offshoot,
  { name, commit, timeout, signal, say }: Waiting,
): Promise<{ state?: EnvironmentState; problems: Problem[] }> {
  // A server that goes away is waited for, but a wrong address or token is said at once.
  await offshoot.overview();
  const limited = withTimeout(parseDuration(timeout), signal);
  const events = offshoot.events(name, limited)[Symbol.asyncIterator]();
  const facts: WaitFacts = { name, commit, existed: false, seen: false };
  const startedAt = Date.now();
  let [said, saidAt, lost, readHistory] = ["", 0, "", false];
  /** The revision at the time when the commit was last the branch's newest. */
  let newestAt: number | undefined;
  const take = (): ReturnType<typeof events.next> =>
    events.next().catch((error: unknown) => {
      if (!limited.aborted) throw error;
      return { done: true, value: undefined };
    });

  for (let next = take(); !limited.aborted;) {
    const taken = await within(POLL_MS, next);
    if (taken?.done) break;
    const event = taken?.value;
    if (taken) next = take();
    if (event && "connection" in event) lost = event.connection.connected ? "" : (event.connection.message ?? "");
    if (event && "state" in event) facts.state = event.state ?? undefined;
    const { state } = facts;
    const standing = isStanding(state) ? state : undefined;
    if (!standing) facts.launch = await pendingLaunch(offshoot, name);
    if (standing && commit) {
      if (isNewestCommit(commit, standing)) newestAt = standing.revision;
      const wasSkipped = standing.revision > (newestAt ?? Infinity) && !isNewestCommit(commit, standing);
      facts.seen ||= wasSkipped || hasCommit(commit, standing);
      if (!facts.seen && !readHistory && Date.now() - startedAt > REPUSH_MS)
        [facts.seen, readHistory] = [await wasDeployed(offshoot, name, commit), true];
    }
    facts.existed ||= standing !== undefined;

    const verdict = lost ? ({ type: "waiting", why: lost } as const) : waitVerdict(facts);
    if (verdict.type !== "waiting")
      return { state: standing, problems: verdict.type === "failed" ? verdict.problems : [] };
    if (verdict.why === said && Date.now() - saidAt < HEARTBEAT_MS) continue;
    [said, saidAt] = [verdict.why, Date.now()];
    say(said);
  }
  signal.throwIfAborted();
  const message = `${name} was not ready within ${timeout}. ${said}`.trim();
  const fix = `\`offshoot status ${name}\` shows where it stands. If it only needs longer, raise --timeout.`;
  return { problems: [problem({ code: "timeout", message, fix })] };
}
