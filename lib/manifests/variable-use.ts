import { labelOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, valueAt } from "@/lib/kube/path";
import { isSecretField, findTexts } from "@/lib/kube/texts";
import type { Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import { problemAt, type Manifest } from "./manifest";
import type { ParsedManifest } from "./read";
import { closest } from "./suggest";
import { howToFill, isBuiltIn, type Variables, variablesIn } from "./variables";
import { encryptedInputs } from "./checks/ciphertext";
import type { ChartSettings } from "./helm/load";
import { valuesSourcesOf } from "./helm/sources";

/** A text as long as this is not found in another by chance. */
const DISTINCT_LENGTH = 8;

/** Values that many fields have by chance. */
const commonValue = /^(\d{0,3}|true|false)$/;

const passwordName = /pass(w|$)|pwd|secret|token/i;

/** The variables that were filled into a Secret's values. */
export function filledIntoSecrets(drafts: readonly ParsedManifest[]): string[] {
  return drafts.flatMap(({ object, filled }) =>
    filled.flatMap(({ path, names }) => (isSecretField(object, path) ? names : [])),
  );
}

/** The variables that nothing reads and that were likely meant for a Secret: by their name, or as a misspelling. */
function meantForSecrets(variables: Variables, mentioned: string[], inSecrets: string[]): string[] {
  return Object.keys(variables).filter(
    (name) => !mentioned.includes(name) && (passwordName.test(name) || closest(name, inSecrets) !== undefined),
  );
}

/** A Secret's value that is one `${NAME}` with nothing to fill in would be deployed as the password. */
function unfilledInSecrets(manifests: readonly Manifest[], variables: Variables, mentioned: string[]): Problem[] {
  const isUnfilled = (text: string): boolean => {
    const name = /^\$\{(\w+)\}\s*$/.exec(text)?.[1];
    return name !== undefined && mentioned.includes(name) && !Object.hasOwn(variables, name);
  };
  return manifests.flatMap((manifest) => {
    const { object } = manifest;
    const found =
      object.kind === "Secret" ? findTexts(object, isUnfilled).filter(({ path }) => path[0] === "data") : [];
    return found.map(({ path, text }) => {
      const name = text.trim().slice(2, -1);
      return problemAt(manifest, path, {
        code: "unfilled-variable",
        message: `${formatPath(path)} in ${labelOf(object)} is \${${name}}, which has no value.`,
        fix: `${howToFill(name)} If the application fills it in itself, give --set '${name}=\${${name}}'.`,
      });
    });
  });
}

function occursIn(text: string, value: string): boolean {
  if (text === value) return true;
  if (value.length >= DISTINCT_LENGTH) return text.includes(value);
  if (commonValue.test(value)) return false;
  return new RegExp(`(?<![a-z0-9])${value.replace(/\W/g, "\\$&")}(?![a-z0-9])`, "i").test(text);
}

/** As it is, and as `b64enc`, `urlquery`, `toJson` and `squote` print it. */
function spellings(value: string): string[] {
  const bytes = Buffer.from(value);
  const query = new URLSearchParams({ "": value }).toString().slice(1).replaceAll("*", "%2A").replaceAll("%7E", "~");
  const json = JSON.stringify(value).slice(1, -1);
  const goJson = json.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  const all = [value, value.trim(), bytes.toString("base64"), query, json, goJson, value.replaceAll("'", "''")];
  return [...new Set(all.filter(Boolean).flatMap((text) => [text, Buffer.from(text).toString("latin1")]))];
}

/** With the base64 inside it decoded, as a registry login's `auth` is. Indentation is left out. */
function readings(text: string): string[] {
  const inner = (text.match(/[A-Za-z0-9+/]{8,}/g) ?? []).map((run) => Buffer.from(run, "base64").toString("latin1"));
  return [text, text.replace(/\n +/g, "\n"), ...inner.filter((each) => /^[ -~\s]*$/.test(each))];
}

/**
 * The variables whose values are in a Secret, for where the filling in cannot be followed: through a chart's templates,
 * and in a revision that does not say. A password that shows nowhere may have gone into a Secret as a hash.
 */
export function foundInSecrets(variables: Variables, objects: readonly KubeObject[]): string[] {
  const given = Object.entries(variables).filter(([, value]) => value !== "");
  const secrets = given.length === 0 ? [] : objects.filter(({ kind }) => kind === "Secret");
  const texts = secrets
    .flatMap((secret) => findTexts(secret, Boolean).filter(({ path }) => isSecretField(secret, path)))
    .flatMap(({ text }) => readings(text));
  if (texts.length === 0) return [];
  const showsNowhere = (value: string): boolean =>
    objects.every((object) => findTexts(object, (text) => text.includes(value)).length === 0);
  return given
    .filter(
      ([name, value]) =>
        spellings(value).some((spelling) => texts.some((text) => occursIn(text, spelling))) ||
        (passwordName.test(name) && !/^(true|false)$/.test(value) && showsNowhere(value)),
    )
    .map(([name]) => name);
}

/** Filling in cannot be followed through templates, so a field counts as a parameter's if it has that value, or that tag. */
function attributeByValue(manifest: Manifest, ofCharts: Variables): void {
  const { object, parametersOf: filledIn } = manifest;
  const candidates = Object.entries(ofCharts).filter(([name, value]) => !isBuiltIn(name) && !commonValue.test(value));
  manifest.parametersOf = (path) => {
    const known = filledIn?.(path) ?? [];
    const text = String(valueAt(object, path));
    const isTag = (value: string): boolean => path.at(-1) === "image" && text.endsWith(`:${value}`);
    return known.length > 0
      ? known
      : candidates.flatMap(([name, value]) => (text === value || isTag(value) ? name : []));
  };
}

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
  for (const manifest of manifests) attributeByValue(manifest, ofCharts);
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
