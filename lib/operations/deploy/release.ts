import { isDeepStrictEqual } from "node:util";
import { cloneJson } from "@/lib/kube/json";
import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { unless } from "@/lib/kube/errors";
import { refOf } from "@/lib/kube/object";
import { keepGeneratedInStored } from "@/lib/manifests/generated/merge";
import type { PreviousValues } from "@/lib/manifests/generated/counterparts";
import type { ReleaseInput, ReleaseOutput } from "@/lib/manifests/helm/release";
import type { Manifest } from "@/lib/manifests/manifest";
import type { DeployRequest } from "@/lib/model/request";
import { isChanging } from "@/lib/model/writing";
import { EnvironmentView } from "@/lib/stack/confine/view";
import { withoutEnvOverrides } from "@/lib/stack/prepare/env";
import type { Revision } from "@/lib/store/revision";
import { confinementOf } from "./confinement";
import { wantedCopies } from "./copies";
import { fromStored } from "./stored-manifest";

function viewOf(context: Context, target: Target): EnvironmentView {
  return new EnvironmentView(context.cluster, target.stack, wantedCopies(target), confinementOf(context, target));
}

function pastOf(
  { stack, record, previous, project }: Target,
  request: DeployRequest,
  view: EnvironmentView,
): PreviousValues {
  const allowed = [project?.allow.namespaces, previous?.allow.namespaces, request.options?.allowNamespaces].flat();
  return {
    manifests: previous?.manifests.map(fromStored) ?? [],
    applied: !record || (record.failure.length === 0 && !record.operations.some(isChanging)),
    async live(object) {
      const { namespace } = object.metadata;
      const live = await view.peek({
        ...refOf(object),
        namespace: namespace && allowed.includes(namespace) ? namespace : stack.namespace,
      });
      return live && previous ? withoutEnvOverrides(live, previous) : live;
    },
  };
}

/** A launch that takes over a Helm release of its name goes on from that release's last revision. A recovery is an upgrade too. */
async function helmRevision({ cluster }: Context, { stack, leftover }: Target): Promise<number> {
  if (leftover) return leftover.unfinished ? 0 : 1;
  if (stack.ownsNamespace) return 0;
  const options = { namespace: stack.namespace, labelSelector: `owner=helm,name=${stack.name}` };
  const releases = await cluster.list({ apiVersion: "v1", kind: "Secret" }, options).catch(unless(403));
  return Math.max(0, ...(releases ?? []).map(({ metadata }) => Number(metadata.labels?.version) || 0));
}

/** What an environment's charts are rendered for. The view also says which lookups were refused. */
export function releaseOf(
  context: Context,
  request: DeployRequest,
  target: Target,
  { commit, parameters, images, helm }: Pick<Revision, "commit" | "parameters" | "images" | "helm">,
): ReleaseInput & { view: EnvironmentView } {
  const { record, previous, project } = target;
  const view = viewOf(context, target);
  const installs = request.options?.reset === true || (record?.hooksDue === "install" && !record.clone?.due);
  const given = (of: Partial<Revision>): unknown => JSON.parse(JSON.stringify([of.parameters, of.images, of.helm]));
  return {
    view,
    past: pastOf(target, request, view),
    lastRevision: async () =>
      !record ? helmRevision(context, target) : installs ? 0 : (previous?.release?.revision ?? 1),
    state: previous?.release,
    mayBeSame:
      previous && commit === record?.commit && isDeepStrictEqual(given(previous), given({ parameters, images, helm })),
    images: { ...project?.images, ...images },
    commit,
    isNewCommit: record !== undefined && commit !== record.commit,
    revision: (record?.revision ?? 0) + 1,
    now: context.clock.now(),
  };
}

/** The manifests with what a chart renders only as an install, in place of what it renders only as an upgrade. */
export function asInstall({ manifests, installOnly }: { manifests: Manifest[]; installOnly: Manifest[] }): Manifest[] {
  return [...manifests.filter(({ only }) => only !== "upgrade"), ...installOnly];
}

/** A stored revision's manifests, with the generated values that the environment has now. A reset is an install. */
export async function storedRelease(
  context: Context,
  request: DeployRequest,
  target: Target,
  stored: Revision,
): Promise<ReleaseOutput & { manifests: Manifest[] }> {
  const read = (list: Revision["manifests"] = []): Manifest[] => cloneJson(list).map(fromStored);
  const rendered = { manifests: read(stored.manifests), installOnly: read(stored.installOnly) };
  const resets =
    request.options?.reset === true && [...rendered.manifests, ...rendered.installOnly].some(({ only }) => only);
  const manifests = resets ? asInstall(rendered).map(({ only, ...manifest }) => manifest) : rendered.manifests;
  const past = pastOf(target, request, viewOf(context, target));
  const nextRevision = (target.record?.revision ?? 0) + 1;
  const draws = await keepGeneratedInStored(past, manifests, stored.release?.draws ?? [], nextRevision);
  return {
    manifests,
    installOnly: resets ? [] : rendered.installOnly,
    tests: read(stored.tests),
    release: stored.release && { ...stored.release, draws, ...(resets && { isUpgrade: false, revision: 1 }) },
    exposed: stored.exposed ?? [],
  };
}
