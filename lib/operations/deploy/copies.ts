import pLimit from "p-limit";
import type { Installation } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { watch } from "@/lib/kube/watch";
import type { Project } from "@/lib/config/project";
import { copySource, sourceRef, type Copy } from "@/lib/stack/copies/copy";
import { refreshCopy } from "@/lib/stack/copies/write";
import type { RecordHead } from "@/lib/store/record";
import { isUntrusted } from "./trust";

const RETRY_MS = 5000;
/** Puts back a copy that was edited by hand, which no watch of its source would notice. */
const RECHECK_MS = 300_000;

function copiesOf(project: Project, controlNamespace: string): Copy[] {
  return project.copy.map(({ kind, from = controlNamespace, name }) => ({ kind, from, name }));
}

/** With no configuration at hand, as in a rollback from another machine, an environment keeps what it has. */
export function wantedCopies(target: Target): Copy[] {
  const { project, record, stack } = target;
  if (isUntrusted(target)) return [];
  return project ? copiesOf(project, stack.controlNamespace) : (record?.copies ?? []);
}

/** Keeps copies equal to their sources until `signal` aborts. Several servers may do so at once. */
export function followCopies(installation: Installation, signal: AbortSignal, onError: (error: unknown) => void): void {
  const { index, projects } = installation;
  const cluster = installation.cluster.until(signal);
  const controlNamespace = installation.store.namespace;
  const limit = pLimit(8);
  const report = (error: unknown): void => (signal.aborted ? undefined : onError(error));
  const listed = projects
    .all()
    .flatMap((project) => copiesOf(project, controlNamespace).map((copy) => ({ project, copy })));

  for (const [origin, copy] of new Map(listed.map((each) => [copySource(each.copy), each.copy]))) {
    // A project that has dropped a source from its list gets no more of its values.
    const allowed = listed.filter((each) => copySource(each.copy) === origin).map(({ project }) => project.name);
    const follows = ({ project, copies = [] }: RecordHead): boolean =>
      allowed.includes(project ?? "") && copies.some((held) => copySource(held) === origin);
    let timer: NodeJS.Timeout | undefined;
    const refresh = async (): Promise<void> => {
      if (signal.aborted) return;
      let pause = RECHECK_MS;
      await limit.map((index?.heads() ?? []).filter(follows), (head) =>
        refreshCopy(cluster, { ...head, controlNamespace }, copy).catch((error: unknown) => {
          pause = RETRY_MS;
          report(error);
        }),
      );
      clearTimeout(timer);
      timer = setTimeout(() => void refresh(), pause).unref();
    };
    let healthy = true;
    const selection = { namespace: copy.from, fieldSelector: `metadata.name=${copy.name}` };
    void watch(cluster, sourceRef(copy), selection, {
      set: () => void refresh(),
      delete: () => undefined,
      listed: () => undefined,
      health(error) {
        if (error && healthy) report(error);
        healthy = !error;
      },
    });
  }
}
