import type { Context } from "@/lib/operations/context";
import { copiesOf } from "@/lib/operations/deploy/copies";
import { watch } from "@/lib/kube/watch";
import { repeat, WorkQueue } from "@/lib/model/work-queue";
import { copySource, sourceRef } from "@/lib/stack/copies/copy";
import { refreshCopy } from "@/lib/stack/copies/write";
import type { RecordHead } from "@/lib/store/record";

/** Puts back a copy that was edited by hand, which no watch of its source would notice. */
const RESYNC_MS = 300_000;

/** Keeps copies equal to their sources until the context's signal aborts. Several servers may do so at once. */
export function followCopies(context: Context, onError: (error: unknown) => void): void {
  const { cluster, index, projects, signal } = context;
  const controlNamespace = context.store.namespace;
  const listed = projects
    .all()
    .flatMap((project) => copiesOf(project, controlNamespace).map((copy) => ({ project, copy })));

  for (const [origin, copy] of new Map(listed.map((each) => [copySource(each.copy), each.copy]))) {
    // A project that has dropped a source from its list gets no more of its values.
    const allowed = listed.filter((each) => copySource(each.copy) === origin).map(({ project }) => project.name);
    const follows = ({ project, copies = [] }: RecordHead): boolean =>
      allowed.includes(project ?? "") && copies.some((held) => copySource(held) === origin);
    const reconcile = async (name: string): Promise<undefined> => {
      const head = index?.view(name)?.head;
      if (head && follows(head)) await refreshCopy(cluster, { ...head, controlNamespace }, copy);
    };
    const queue = new WorkQueue(reconcile, { signal, workers: 8, onError });
    const resync = (): number => {
      for (const { name } of index?.heads().filter(follows) ?? []) queue.add(name);
      return RESYNC_MS;
    };
    repeat(async () => resync(), { signal });
    let healthy = true;
    const selection = { namespace: copy.from, fieldSelector: `metadata.name=${copy.name}` };
    void watch(cluster, sourceRef(copy), selection, {
      set: resync,
      delete: () => undefined,
      listed: () => undefined,
      health(error) {
        if (error && healthy) onError(error);
        healthy = !error;
      },
    });
  }
}
