import { groupKind } from "@/lib/kube/object";
import { generatorOutput, type Draw } from "@/lib/manifests/generated/draws";
import { isSecretData, plainAt } from "@/lib/manifests/generated/fields";
import type { Output } from "@/lib/manifests/generated/render";
import { spanFinder } from "@/lib/manifests/generated/spans";

/** The generated values that appear in a Secret. */
export function drawnIntoSecrets({ manifests }: Output, draws: readonly Draw[]): string[] {
  const find = spanFinder(draws.filter((draw) => generatorOutput(draw) === "text"));
  return manifests
    .flatMap(({ object, generated = [] }) =>
      generated.flatMap(({ path }) => (isSecretData(object, path) ? find(plainAt(object, path) ?? "") : [])),
    )
    .map(({ item }) => item.value);
}

/**
 * Those of these values of Secrets that a chart has put where they would be shown: outside a Secret's data, or into an
 * error. One that the chart's own `texts` have, such as a user's name, did not come from the Secret.
 */
export function exposedValues(output: Output, values: readonly string[], texts: () => (Buffer | string)[]): string[] {
  if (values.length === 0) return [];
  const objects = output.manifests.map(({ object }) => (groupKind(object) === "Secret" ? object.metadata : object));
  const spelt = [...new Set(values)].flatMap((secret) =>
    [secret, JSON.stringify(secret).slice(1, -1)].map((value) => ({ value, secret })),
  );
  const spans = spanFinder(spelt)(JSON.stringify([objects, output.blockers, output.warnings]));
  const written = spans.length > 0 ? texts() : [];
  return [...new Set(spans.map(({ item }) => item.secret))].filter(
    (secret) => !written.some((text) => text.includes(secret)),
  );
}
