import type { Overview } from "@/lib/model/overview";
import { WorkQueue } from "@/lib/model/work-queue";
import { clusterField, homeOf, inEachCluster } from "@/lib/operations/clusters";
import type { Context, Watched } from "@/lib/operations/context";
import { controlNamespaceGone } from "@/lib/store/presence";
import { unmanagedIndexOf } from "@/lib/unmanaged/unmanaged-index";

/** The namespace is not watched, since that takes a right on the whole cluster. A record that goes brings a check too. */
const CHECK_MS = { usual: 20_000, gone: 2000, afterRemoval: 200 };

/** Why nothing may expire: this cluster's control namespace is gone, or the one with the activity and the branches' notes. */
export function lossOf(context: Context): Error | undefined {
  const isGone = [context, homeOf(context)].some(({ store }) => store.presence.state === "gone");
  return isGone ? controlNamespaceGone(context.store.namespace) : undefined;
}

/** Notices when a cluster's control namespace goes and comes back, until the context's signal aborts. */
export function followControlNamespace(
  context: Context,
  index: Watched["index"],
  onLoss: (error: Error) => void,
): void {
  const { store, signal } = context;
  let wasGone = false;
  async function check(key: string): Promise<number | undefined> {
    // An outage is reported by the index.
    if (!index.error) await store.checkPresence().catch(() => undefined);
    const isGone = store.presence.state === "gone";
    if (isGone && !wasGone) onLoss(controlNamespaceGone(store.namespace));
    if (isGone !== wasGone) void unmanagedIndexOf(context)?.refresh(0);
    wasGone = isGone;
    return isGone ? CHECK_MS.gone : key === "timer" ? CHECK_MS.usual : undefined;
  }
  const queue = new WorkQueue(check, { signal });
  queue.add("timer", CHECK_MS.usual);
  const changed = (name: string): unknown => index.view(name) ?? queue.add("removal", CHECK_MS.afterRemoval);
  signal.addEventListener("abort", index.onChange(changed));
}

/** For every page: the control namespaces that are gone, and those that are new while leftovers wait to be recovered. */
export function controlLosses(context: Context): Pick<Overview, "losses"> {
  const losses = inEachCluster(context).flatMap((member) => {
    const { presence, namespace } = member.store;
    const survey = unmanagedIndexOf(member);
    if (!survey || !presence.state) return [];
    const gone = presence.state === "gone";
    if (gone || survey.hasLeftovers) return { ...clusterField(member), namespace, gone };
    // A search since then has found nothing, so a later leftover has another cause.
    if (survey.ageMs < performance.now() - (presence.since ?? 0)) presence.state = undefined;
    return [];
  });
  return losses.length > 0 ? { losses } : {};
}
