import { setTimeout as sleep } from "node:timers/promises";
import { GATE_TOKEN_HEADER, gateCheckToken } from "@/lib/access/gate-pass";
import type { LiveIndex } from "@/lib/live/live-index";
import { isRollingOut } from "@/lib/live/status";
import { timestamp } from "@/lib/model/service";
import { delay } from "@/lib/model/waiting";
import { lastChangeOf } from "@/lib/model/writing";
import type { Context } from "@/lib/operations/context";
import { outputRedactor } from "@/lib/operations/output";
import { askedIn, hasOpenChecks, type CheckAnswer, type RolloutChecks } from "@/lib/rollout/checks";
import type { RecordHead } from "@/lib/store/record";
import { diagnoseReply } from "./diagnose";
import { requestCheck } from "./request";
import { unacceptedRoutes } from "./routes";

/** An ingress controller goes on serving the last revision for a moment. Traefik takes up to 2 s by default. */
const CONFIRM_MS = 3000;
const RETRY_MS = 1000;
const CATCH_UP_MS = 5000;
const LONGEST_QUOTE = 300;

const hasPassed = ({ problems }: CheckAnswer): boolean => problems.length === 0;

async function askAll(context: Context, head: RecordHead, checks: RolloutChecks): Promise<CheckAnswer[]> {
  const token = await gateCheckToken(await context.store.key(), head, context.clock.now());
  const headers = { "user-agent": "offshoot-check", [GATE_TOKEN_HEADER]: token };
  const asked = await Promise.all(
    checks.wanted.map(async (check) => ({ check, reply: await requestCheck(checks, check, headers, context.signal) })),
  );
  const unquoted = asked.map(({ check, reply }) => diagnoseReply(checks, check, reply, () => ""));
  if (unquoted.every(hasPassed)) return unquoted;

  const redactor = (await outputRedactor(context, head)).with([token]);
  const quote = (text: string): string => {
    const line = redactor.text(text).replace(/[\s\p{Cc}\p{Cf}]+/gu, " ");
    return line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE)}…` : line;
  };
  const unaccepted = (await unacceptedRoutes(context.cluster, checks)).map((found) => redactor.problem(found));
  return asked.map(({ check, reply }) => {
    const answer = diagnoseReply(checks, check, reply, quote);
    const { problems } = answer;
    if (hasPassed(answer)) return answer;
    // Some controllers write no status, so an answer that seems to be the app's comes first.
    const isApps = problems[0]?.code === "check-failed";
    return { ...answer, problems: isApps ? [...problems, ...unaccepted] : [...unaccepted, ...problems] };
  });
}

/** Without the evidence, since an answer that has the time in it must not cost a write each time. */
function gistOf(answers: CheckAnswer[] | undefined): string {
  return JSON.stringify(answers?.map(({ detail, problems }) => [detail, problems.map(({ message }) => message)]));
}

/** Asks the checks of a rollout whose workloads are ready, and stores what is new. Any process may repeat it safely. */
export async function checkAddress(context: Context, head: RecordHead): Promise<boolean> {
  const { checks, startedAt } = head.rollout;
  if (!checks || !hasOpenChecks(head.rollout)) return false;
  const now = timestamp(context.clock);
  let answers = await askAll(context, head, checks);
  if (answers.every(hasPassed) && head.revision > 1 && lastChangeOf(head)?.type !== "wake") {
    await sleep(CONFIRM_MS, undefined, { signal: context.signal });
    answers = await askAll(context, head, checks);
  }
  if (gistOf(answers) === gistOf(askedIn(head.rollout)?.answers)) return false;
  await context.store.update(head.name, (record) => {
    const { rollout } = record;
    const isSame = record.id === head.id && rollout.startedAt === startedAt && isRollingOut(record);
    if (!isSame || !rollout.checks || !hasOpenChecks(rollout)) return undefined;
    const asked = { of: startedAt, since: askedIn(rollout)?.since ?? now, answers };
    return { ...record, rollout: { ...rollout, checks: { ...rollout.checks, asked } } };
  });
  return true;
}

function awaitingChecks(index: LiveIndex, name: string): RecordHead | undefined {
  const view = index.view(name);
  return view?.assessment?.awaitsChecks && isRollingOut(view.head) && !index.error ? view.head : undefined;
}

/** Asks an environment's checks once, if they are due, and waits until the index has the answers. It never rejects. */
export async function settleChecks(context: Context, index: LiveIndex, name: string): Promise<void> {
  const head = awaitingChecks(index, name);
  // An account that may only read still gets the status as it is stored.
  if (!head || !(await checkAddress(context, head).catch(() => false))) return;
  await index.until(() => index.view(name)?.head !== head && index.isSettled(name), undefined, CATCH_UP_MS);
}

/** Asks an environment's checks whenever they are due, until the returned function is called. */
export function keepChecking(context: Context, index: LiveIndex, name: string): () => void {
  const stopper = new AbortController();
  const signal = AbortSignal.any([context.signal, stopper.signal]);
  async function loop(): Promise<never> {
    for (;;) {
      await index.until(() => awaitingChecks(index, name) !== undefined, signal);
      await settleChecks({ ...context, signal }, index, name);
      await delay(RETRY_MS, signal);
      signal.throwIfAborted();
    }
  }
  loop().catch(() => undefined);
  return () => stopper.abort();
}
