import pLimit from "p-limit";
import type { Context } from "@/lib/operations/context";
import { begin } from "@/lib/operations/begin";
import { isGuardRefusal } from "@/lib/operations/runner/guard";
import type { LiveIndex } from "@/lib/live/live-index";
import { writingOperation } from "@/lib/live/status";
import { OffshootError } from "@/lib/model/error";
import type { RecordHead } from "@/lib/store/record";
import { dueSwitch, timetableOf, type Switch, type Timetable } from "@/lib/operations/sleep/rules";

const AT_ONCE = 4;

/** `error` is why it was not done, or not all of it. */
export interface Switched {
  command: Switch;
  error?: unknown;
}

/** A cron job finishes a sleep or a wake whose process died by doing it again. A server resumes only what one began. */
function unfinished(head: RecordHead): Switch | undefined {
  const { type, reason } = writingOperation(head) ?? {};
  const { name } = head;
  if (type === "sleep") return { type, name, cause: head.sleep?.cause, request: { reason } };
  return type === "wake" ? { type, name, scheduled: true, request: { reason } } : undefined;
}

/**
 * Puts to sleep and wakes what the projects' rules say is due. Several servers may do so at once: each decision is
 * made again on the stored record, under its Lease.
 */
export async function sleepPass(context: Context, index: LiveIndex, dryRun: boolean = false): Promise<Switched[]> {
  const now = context.clock.now();
  const timetables = new Map<string | null, Timetable>(
    context.projects.all().flatMap(({ name, sleep }) => (sleep ? [[name, timetableOf(sleep, now)]] : [])),
  );
  const decide = (head: RecordHead): Switch | undefined => {
    if (context.served && writingOperation(head)) return undefined;
    const timetable = timetables.get(head.project);
    return unfinished(head) ?? (timetable && dueSwitch(head, timetable));
  };

  const switched = await pLimit(AT_ONCE).map(index.heads(), async (head): Promise<Switched[]> => {
    const command = decide(head);
    // A rollout gets to its verdict first, and an operation that is alive is left to itself.
    if (!command || /deploying|waiting/.test(index.state(head.name)?.status ?? "deploying")) return [];
    if (dryRun) return [{ command }];
    const unless = (record: RecordHead): string | undefined =>
      record.operations[0]?.id === head.operations[0]?.id && decide(record)?.type === command.type
        ? undefined
        : "it was used or changed in the meantime";
    try {
      const started = await begin({ ...context, guard: { unless } }, command);
      const [problem] = (await started.until("applied")).problems;
      return [{ command, error: problem && new OffshootError({ class: "conflict", ...problem }) }];
    } catch (error) {
      return isGuardRefusal(error) ? [] : [{ command, error }];
    }
  });
  return switched.flat();
}
