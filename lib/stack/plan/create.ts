import { statusOf } from "@/lib/kube/errors";
import { refOf, type KubeObject } from "@/lib/kube/object";
import type { Desired } from "@/lib/stack/prepare/prepare";
import { attempt, awaited, checkedAtApply, errorOfCreating, warner } from "./dry-run";
import { explainRefusal } from "./refusals";
import type { Decision, Planning } from "./step";

/** Refusals by one namespace's quota or policy, which would not apply in another namespace. */
const namespaceRules = /quota|PodSecurity|usage per|limit to request ratio/;

/** A dry run in a namespace that does not exist only gives 404, so the control namespace stands in for it. */
async function errorInStandIn(planning: Planning, { manifest, object }: Desired): Promise<unknown> {
  const body = { ...object, metadata: { ...object.metadata, namespace: planning.stack.controlNamespace } };
  const warn = warner(planning, manifest);
  const onWarning = (warning: string): void => void (namespaceRules.test(warning) || warn(warning));
  const { result, error } = await attempt(planning.cluster.apply(body, { dryRun: true, onWarning }));
  // The stand-in may hold an object of this name, and then the dry run was an update of that one.
  const mayBeUpdate = result ? Boolean(result.metadata.resourceVersion) : statusOf(error)?.code === 422;
  return mayBeUpdate ? errorOfCreating(planning.cluster, body) : error;
}

/** `going` is an object of this name that is being deleted. */
export async function decideCreate(planning: Planning, desired: Desired, going?: KubeObject): Promise<Decision> {
  const { manifest, object: body } = desired;
  const ref = refOf(body);
  const elsewhere = planning.newNamespaces.has(ref.namespace ?? "");
  const error = elsewhere
    ? await errorInStandIn(planning, desired)
    : going
      ? await errorOfCreating(planning.cluster, body)
      : (await attempt(planning.cluster.apply(body, { dryRun: true, onWarning: warner(planning, manifest) }))).error;

  const notes = going ? ["Waits until the one that is being deleted is gone"] : [];
  if (error) {
    const status = statusOf(error);
    const byStandIn = elsewhere && status?.code === 403 && namespaceRules.test(status.message);
    const needed = byStandIn ? `Namespace/${ref.namespace}` : await awaited(planning, body, error);
    if (needed) notes.push(checkedAtApply(needed));
    else planning.blockers.push(...(await explainRefusal(planning.cluster, manifest, error)));
  }
  return { action: "create", ref, manifest, body, live: going, notes, entry: ref };
}
