import { clusterField } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import type { Operation } from "@/lib/model/operation";
import { withLease } from "@/lib/store/with-lease";
import { Accepted } from "./accepted";
import { givesWay, pollRecord, preempt } from "./cancel";
import type { OperationDefinition, Planned } from "./definition";
import { checkRecord } from "./guard";
import { Journal } from "./journal";
import { replay } from "./replay";
import { Speculation, type RevisionStager } from "./speculation";
import type { Started } from "./started";

/** What differs between a new operation and one that is taken up again. */
export interface Attempt {
  /** The operation's id, if the request fixes it. A request whose operation exists already starts no other. */
  id?: string;
  /** The interrupted operation that this one carries on. It is asked once `plan` has run. */
  resumed?(): Operation | undefined;
}

/** Answers a repeated request. That outlives the Lease, so it takes the caller's context. */
type Repeat = (caller: Context) => Started;

/**
 * Refuses what the actor, the preconditions or the guard do not allow now. Gives the first operation, if the request is
 * a repeat.
 */
async function authorize(context: Context, name: string, { id }: Attempt): Promise<Repeat | undefined> {
  const { guard, preconditions, store } = context;
  // The environment may have been launched again by somebody else while this was queued.
  await context.permit?.(context);
  const record = guard || preconditions || id ? await store.read(name) : undefined;
  const first = record?.operations.find((operation) => operation.id === id);
  if (record && first) return (caller) => replay(caller, record, first);
  // Checking here saves planning in vain. `storeIntent` checks again.
  checkRecord(context, name, record);
  return undefined;
}

/**
 * Runs while another operation has the Lease, until `signal` aborts. A test, or one that waits for an image, is asked to give way,
 * but only to an operation that would not be refused.
 */
async function whileQueued(
  context: Context,
  definition: OperationDefinition,
  attempt: Attempt,
  signal: AbortSignal,
): Promise<Started | undefined> {
  const { environment, preempts, recordless } = definition;
  if (recordless || !(preempts || attempt.id)) return undefined;
  for await (const head of pollRecord(context, environment, signal)) {
    const isRepeat = head.operations.some(({ id }) => id === attempt.id);
    if (!isRepeat && !(preempts && givesWay(head))) continue;
    const repeat = await authorize(context, environment, attempt);
    if (repeat) return repeat(context);
    const quiet = { ...context, report: () => undefined };
    await definition.plan(quiet, new Journal(quiet, environment));
    if (!signal.aborted) await preempt(context, head);
  }
  return undefined;
}

function runLocked(context: Context, definition: OperationDefinition, attempt: Attempt): Promise<Started> {
  const { environment, recordless } = definition;
  async function prepare(planning: Context, stage?: RevisionStager): Promise<Repeat | [Planned | Started, Journal]> {
    const repeat = recordless ? await planning.permit?.(planning) : await authorize(planning, environment, attempt);
    if (repeat) return repeat;
    const journal = new Journal(planning, environment, attempt.id);
    return [await definition.plan(planning, journal, stage), journal];
  }

  return new Promise((accept, refuse) => {
    const [dequeued, withdrawn] = [new AbortController(), new AbortController()];
    let queued: Promise<void> | undefined;
    const withdraw = (settle: () => void): void => {
      if (dequeued.signal.aborted) return;
      settle();
      withdrawn.abort();
    };
    const onWait = (holder: string): void => {
      speculation?.abandon();
      context.report({ type: "queued", holder });
      queued ??= whileQueued(context, definition, attempt, dequeued.signal).then(
        (repeat) => repeat && withdraw(() => accept(repeat)),
        (error: unknown) => withdraw(() => refuse(error)),
      );
    };

    async function underLease(locked: Context): Promise<Started | undefined> {
      dequeued.abort();
      withdrawn.signal.throwIfAborted();
      const prepared = await (speculation ? speculation.confirm(locked) : prepare(locked));
      if (typeof prepared === "function") return prepared(context);
      const [planned, journal] = prepared;
      if ("until" in planned) return planned;

      Object.assign(planned.plan, clusterField(context));
      context.report({ type: "plan", plan: planned.plan });
      journal.note(planned.firstStep.name, "running", planned.firstStep.detail);
      const operation = attempt.resumed?.() ?? journal.open(planned.details);
      const { revision, url } = await planned.intend(locked, operation);
      const accepted = new Accepted(context, definition, planned, journal, { operation, revision, url });
      const written = accepted.write(locked);
      accept(accepted.started(written, released));
      await Promise.allSettled([written, planned.tidy?.(locked)]);
      return undefined;
    }

    const speculation = definition.speculates ? new Speculation(context, environment, prepare) : undefined;
    const waiter = { ...context, store: context.store.until(withdrawn.signal) };
    const released = withLease(waiter, recordless?.lease ?? environment, underLease, onWait);
    released.catch(() => speculation?.abandon());
    void released.then((ended) => ended && accept(ended), refuse).finally(() => dequeued.abort());
  });
}

/**
 * Admits an operation, takes its Lease, authorises it again, plans it and stores its intent. It rejects only on a
 * refusal, and then nothing was changed.
 */
export function startOperation(
  context: Context,
  definition: OperationDefinition,
  attempt: Attempt = { id: context.requestId && `${definition.environment}.${context.requestId}` },
): Promise<Started> {
  const start = (admitted: Context): Promise<Started> => runLocked(admitted, definition, attempt);
  return context.supervisor ? context.supervisor.admit(context, start) : start(context);
}
