import type { Context } from "@/lib/operations/context";
import { labelsOf } from "@/lib/operations/project-rules";
import type { Settings } from "@/lib/config/config";
import { restartOnChange } from "@/lib/config/follow";
import type { Labels } from "@/lib/model/selector";
import { WorkQueue } from "@/lib/model/work-queue";
import { isSameJson } from "@/lib/store/document";
import type { RecordHead } from "@/lib/store/record";

/**
 * Brings each project's `labels` to its environments: now, and whenever offshoot.yaml changes them. It is no case of
 * `nextAction`, since two servers with different files would then undo each other's writes without a pause.
 */
export function followProjectLabels(context: Context, onError: (error: unknown) => void): void {
  const { projects, index, store } = context;
  let known = new Map<string | null, Labels>();
  const labelsIn = (settings: Settings): unknown => settings.projects.map(({ name, labels }) => [name, labels]);
  restartOnChange(projects, labelsIn, context.signal, () => {
    const earlier = known;
    known = new Map(projects.all().map(({ name, labels }) => [name, labels]));
    const relabelled = <Head extends RecordHead>(head: Head): Head | undefined => {
      const next = labelsOf(head, undefined, known.get(head.project), earlier.get(head.project));
      return head.intent === "deleted" || isSameJson(next.labels, head.labels) ? undefined : { ...head, ...next };
    };
    const options = { signal: context.signal, workers: 8, onError };
    const queue = new WorkQueue(async (name: string) => void (await store.update(name, relabelled)), options);
    for (const { name } of index?.heads().filter(relabelled) ?? []) queue.add(name);
  });
}
