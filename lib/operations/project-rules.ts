import { podTemplatePath } from "@/lib/kube/kinds";
import { annotationKeys } from "@/lib/kube/labels";
import { labelOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { imagesIn } from "@/lib/kube/pod-spec";
import { problemAt } from "@/lib/manifests/manifest";
import { fillText } from "@/lib/manifests/variables";
import { parseDuration } from "@/lib/model/duration";
import type { Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import type { Labels } from "@/lib/model/selector";
import type { Rendered } from "@/lib/operations/deploy/draft";
import type { RolloutPolicy } from "@/lib/rollout/tracked";
import { marked, type Desired } from "@/lib/stack/prepare/prepare";
import type { RecordHead } from "@/lib/store/record";
import type { Revision } from "@/lib/store/revision";
import { policyObjects } from "./deploy/policies";
import type { Target } from "./target";

export const DEFAULT_TIMEOUT = "10m";

function fillEach(texts: Record<string, string>, variables: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, fillText(text, variables)]));
}

/** `stored` is a revision that may be deployed as it was once allowed to be. New manifests need their own allowance. */
export function allowancesOf(request: DeployRequest, { project }: Target, stored?: Revision): Revision["allow"] {
  const { allowKinds: kinds = [], allowNamespaces: namespaces = [] } = request.options ?? {};
  const parts = [{ kinds, namespaces }, project?.allow, stored?.allow].flatMap((part) => part ?? []);
  return {
    kinds: [...new Set(parts.flatMap((part) => part.kinds))],
    namespaces: [...new Set(parts.flatMap((part) => part.namespaces))],
  };
}

/** The project's images, and over them the request's. */
export function imagesOf({ project }: Target, { stored, images, variables }: Rendered): Record<string, string> {
  return fillEach({ ...(stored ? {} : project?.images), ...images }, variables);
}

export function namespaceMetadataOf(
  { project, previous }: Target,
  { variables }: Rendered,
): Revision["namespaceMetadata"] {
  if (!project) return previous?.namespaceMetadata ?? { labels: {}, annotations: {} };
  const annotations = fillEach(project.namespaceAnnotations, variables);
  return { labels: project.namespaceLabels, annotations, policies: project.policies };
}

/** The namespace, and the policies in it. */
export function ownNamespace({ stack }: Target, { policies, ...metadata }: Revision["namespaceMetadata"]): Desired[] {
  if (!stack.ownsNamespace) return [];
  const object: KubeObject = { apiVersion: "v1", kind: "Namespace", metadata: { name: stack.namespace, ...metadata } };
  return [
    { manifest: { object, file: "", lineOf: () => undefined }, object: marked(object, stack) },
    ...policyObjects(stack, policies),
  ];
}

export function policyOf({ options = {} }: DeployRequest, { project }: Target): RolloutPolicy {
  const waitForImage = options.waitForImage ?? project?.waitForImage;
  return {
    timeoutMs: parseDuration(options.timeout ?? project?.timeout ?? DEFAULT_TIMEOUT),
    failFast: options.failFast ?? true,
    waitForImageMs: waitForImage ? parseDuration(waitForImage) : 0,
  };
}

type Labelled = Pick<RecordHead, "labels" | "ownLabels">;

/**
 * The project's labels, and over them those that requests have set. These stay from one deploy to the next, and an
 * empty value takes a label off. `earlier` are the project's labels that a record without `ownLabels` was given.
 */
export function labelsOf(
  record: Labelled | undefined,
  given: Labels | undefined,
  ofProject: Labels | undefined,
  earlier: Labels = ofProject ?? {},
): Labelled {
  const differing = Object.entries(record?.labels ?? {}).filter(([name, value]) => earlier[name] !== value);
  const own = { ...(record?.ownLabels ?? Object.fromEntries(differing)), ...given };
  const labels = Object.entries({ ...(ofProject ?? record?.labels), ...own }).filter(([, value]) => value !== "");
  // Without its project at hand, there is no telling which of an old record's labels are its own.
  const isKnown = ofProject ?? record?.ownLabels;
  return { labels: Object.fromEntries(labels), ownLabels: isKnown && own };
}

export function rollbackWarnings({ rollbackOf }: Rendered, desired: Desired[]): Problem[] {
  if (rollbackOf === undefined) return [];
  return desired
    .filter(({ object }) =>
      textAt(object, [...(podTemplatePath(object) ?? []), "metadata", "annotations", annotationKeys.commitStamp]),
    )
    .filter(({ object }) => imagesIn(object).some((image) => !image.includes("@")))
    .map(({ manifest }) =>
      problemAt(manifest, [], {
        code: "rollback-moving-tag",
        message: `${labelOf(manifest.object)} runs a moving tag, so it gets the image that the tag names now, which may not be revision ${rollbackOf}'s.`,
        fix: "Tag images with ${COMMIT}, and a rollback brings the code back too.",
      }),
    );
}
