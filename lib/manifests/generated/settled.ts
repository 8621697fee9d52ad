import { isDeepStrictEqual } from "node:util";
import { valueAt } from "@/lib/kube/path";
import type { GeneratedField, Manifest } from "@/lib/manifests/manifest";
import { storedFinder, type EarlierManifest, type PreviousValues } from "./counterparts";
import { generatorOutput, type Draw } from "./draws";
import { fieldAt, hashOfValue, isChecksumAnnotation, isJobName, isPodAnnotation, plainAt } from "./fields";
import { holdsExpiringCertificate } from "./inspect";
import type { DeployFacts } from "./keep";
import { spanFinder } from "./spans";

/** A checksum that was random only in the first render is marked too, and is not among these. */
function randomFields({ generated = [] }: EarlierManifest): GeneratedField[] {
  return generated.filter(({ inputs, rendered }) => inputs === undefined || inputs !== rendered);
}

/** Whether a new commit calls for a new value: the time, a Job's name, or what is there to restart pods. */
function renewsWithCommits(manifests: readonly EarlierManifest[], earlier: readonly Draw[]): boolean {
  const findDraws = spanFinder(earlier);
  const renews = ({ object }: EarlierManifest, { path }: GeneratedField): boolean =>
    isChecksumAnnotation(object, path)
      ? findDraws(plainAt(object, path) ?? "").length > 0
      : isJobName(object, path) || isPodAnnotation(object, path);
  return (
    earlier.some((draw) => generatorOutput(draw) === "time") ||
    manifests.some((manifest) => randomFields(manifest).some((field) => renews(manifest, field)))
  );
}

/** Whether each generated value is what the stored draws gave, in the revision and in the cluster, and none is due. */
export async function areDrawsSettled(
  past: PreviousValues,
  earlier: readonly Draw[],
  { isNewCommit, now }: Pick<DeployFacts, "isNewCommit" | "now">,
): Promise<boolean> {
  if (earlier.length === 0 || !past.applied || earlier.some(({ value }) => holdsExpiringCertificate(value, now)))
    return false;
  if (isNewCommit && renewsWithCommits(past.manifests, earlier)) return false;
  async function isUntouched(manifest: EarlierManifest): Promise<boolean> {
    const fields = randomFields(manifest);
    const live = fields.length > 0 ? await past.live(manifest.object) : undefined;
    return fields.every(({ path, inputs, rendered }) => {
      const [stored, present] = [valueAt(manifest.object, path), valueAt(live, path)];
      const isAsRendered = inputs !== undefined && hashOfValue(stored) === rendered;
      return isAsRendered && (present === undefined || isDeepStrictEqual(present, stored));
    });
  }
  return (await Promise.all(past.manifests.map(isUntouched))).every(Boolean);
}

/** Whether these manifests have each of the current revision's generated values, in its place. */
export function repeatsGenerated(past: PreviousValues, manifests: readonly Manifest[]): boolean {
  const storedOf = storedFinder(past, manifests);
  const successors = new Map(manifests.map((manifest) => [storedOf(manifest), manifest.object]));
  return past.manifests.every((stored) =>
    randomFields(stored).every(({ path, rendered }) => hashOfValue(valueAt(successors.get(stored), path)) === rendered),
  );
}

/** Whether each field that is marked in these manifests has the inputs and the value that it has in the current revision. */
export function addsNothingGenerated(past: PreviousValues, manifests: readonly Manifest[]): boolean {
  const storedOf = storedFinder(past, manifests);
  return manifests.every((manifest) =>
    (manifest.generated ?? []).every(({ path, inputs, rendered }) => {
      const before = fieldAt(storedOf(manifest) ?? {}, path);
      return before !== undefined && before.inputs === inputs && before.rendered === rendered;
    }),
  );
}
