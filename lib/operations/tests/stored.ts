import { traitsOf } from "@/lib/kube/kinds";
import { isTestHook } from "@/lib/manifests/hooks";
import type { Manifest } from "@/lib/manifests/manifest";
import type { Context } from "@/lib/operations/context";
import type { Draft, Rendered } from "@/lib/operations/deploy/draft";
import { imagesOf } from "@/lib/operations/project-rules";
import type { Target } from "@/lib/operations/target";
import { rewriteImages } from "@/lib/stack/prepare/images";
import type { TestsRecord } from "@/lib/store/tests";

/** The test hooks as a revision keeps them: with their final images. The rest is done when they are run. */
export function testsToStore(target: Target, rendered: Rendered): Manifest[] {
  const tests = (rendered.tests ?? []).map((test) => ({ ...test, object: structuredClone(test.object) }));
  rewriteImages(tests, imagesOf(target, rendered));
  return tests;
}

/** What a deploy's record says of its tests. Without its project at hand, an environment keeps its setting. */
export function testsRecordOf({ served }: Context, { target, rendered }: Draft): TestsRecord | undefined {
  const all = [...rendered.manifests, ...(rendered.tests ?? [])];
  if (!all.some(({ object }) => isTestHook(object) && traitsOf(object).isRun)) return undefined;
  const earlier = target.record?.tests;
  return {
    automatic: target.project ? target.project.tests : earlier?.automatic,
    confined: served || (rendered.stored && earlier?.confined),
  };
}
