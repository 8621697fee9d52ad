import type { Context } from "@/lib/operations/context";
import { labelsOf } from "@/lib/operations/project-rules";
import type { Settings } from "@/lib/config/config";
import { restartOnChange } from "@/lib/config/follow";
import type { Labels } from "@/lib/model/selector";
import { inParallel } from "@/lib/stack/concurrency";
import { isSameJson } from "@/lib/store/document";
import type { RecordHead } from "@/lib/store/record";

/** Brings each project's `labels` to its environments: now, and whenever offshoot.yaml changes them. */
export function followProjectLabels(context: Context, onError: (error: unknown) => void): void {
  const { projects, index, store, signal } = context;
  let known = new Map<string | null, Labels>();
  const labelsIn = (settings: Settings): unknown => settings.projects.map(({ name, labels }) => [name, labels]);
  restartOnChange(projects, labelsIn, signal, () => {
    const earlier = known;
    known = new Map(projects.all().map(({ name, labels }) => [name, labels]));
    const relabelled = <Head extends RecordHead>(head: Head): Head | undefined => {
      const next = labelsOf(head, undefined, known.get(head.project), earlier.get(head.project));
      return head.intent === "deleted" || isSameJson(next.labels, head.labels) ? undefined : { ...head, ...next };
    };
    const outdated = index?.heads().filter(relabelled) ?? [];
    void inParallel(outdated, ({ name }) => store.update(name, relabelled).catch(onError));
  });
}
