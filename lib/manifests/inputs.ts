import type { Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import { encryptedInputs } from "./checks/ciphertext";
import type { ChartSettings } from "./helm/load";
import { valuesSourcesOf } from "./helm/sources";
import type { Manifest } from "./manifest";
import { foundInSecrets, meantForSecrets, unfilledInSecrets } from "./secret-variables";
import { variablesIn, type Variables } from "./variables";

/** How a render used its variables. */
export interface VariableUse {
  /** The name of each `${NAME}` in a place where one is filled in, whether or not it has a value. */
  mentioned: string[];
  /** The variables that were substituted into a Secret, or were meant to be. */
  inSecrets: string[];
}

/** Follows variables and a chart's values to the objects. `filledIn` went into a Secret without a chart between. */
export async function traceInputs(
  files: readonly ManifestFile[],
  variables: Variables,
  settings: ChartSettings,
  { manifests, filledIn }: { manifests: readonly Manifest[]; filledIn: string[] },
): Promise<{ use: VariableUse; blockers: Problem[] }> {
  const sources = await valuesSourcesOf(files, settings);
  const inValues = new Set(sources.flatMap(({ text }) => variablesIn(text)));
  const inFiles = files.flatMap(({ text, renderedBy }) => (renderedBy === "helm" ? [] : variablesIn(text)));
  const ofCharts = Object.fromEntries(Object.entries(variables).filter(([name]) => inValues.has(name)));
  const objects = manifests.map(({ object }) => object);
  const mentioned = [...new Set([...inFiles, ...inValues])];
  const inSecrets = [...new Set([...filledIn, ...foundInSecrets(ofCharts, objects)])];
  return {
    use: {
      mentioned,
      inSecrets: [...inSecrets, ...meantForSecrets(variables, mentioned, inSecrets)],
    },
    blockers: [...encryptedInputs(sources, ofCharts, manifests), ...unfilledInSecrets(manifests, variables, mentioned)],
  };
}
