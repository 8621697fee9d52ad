import { isMap, type KubeObject } from "@/lib/kube/object";
import type { SecretValue } from "@/lib/stack/redactor";
import type { RecordHead } from "./record";
import type { Revision } from "./revision";

type Names = Pick<Revision, "secretParameters" | "parametersInSecrets">;
type Inputs = Names &
  Pick<Revision, "parameters" | "variables" | "exposed" | "env"> & { manifests: readonly { object: KubeObject }[] };

/** A short word or number is in many a message by chance. */
const ordinary = /^(.{0,3}|[A-Za-z][a-z]{0,6}|\d{1,5})$/s;

const publicVariables = ["ENVIRONMENT", "NAMESPACE", "BRANCH", "BRANCH_SLUG", "COMMIT", "HOST"];
const publicFields = new Set(["kind", "name", "image", "host"]);

/** Whether text from the cluster must pass through the redactor of an environment's revisions. */
export function mayHaveSecrets(head: RecordHead): boolean {
  return head.hasSecretParameters || !head.secretsTraced;
}

/** The parameters whose values are never listed. */
export function secretNamesOf({ secretParameters, parametersInSecrets = [] }: Names): string[] {
  return [...secretParameters, ...parametersInSecrets];
}

/** What an environment is known by: its name, branch and host, and its objects' names, images and keys. */
function publicTextOf({ variables, manifests }: Inputs): string {
  const texts = new Set(publicVariables.map((name) => variables[name]));
  const visit = (value: unknown): void => {
    if (Array.isArray(value)) value.forEach(visit);
    if (!isMap(value)) return;
    for (const [key, item] of Object.entries(value)) {
      texts.add(key);
      if (typeof item === "string" && publicFields.has(key)) texts.add(item);
      else if (key === "data" && isMap(item)) Object.keys(item).forEach((name) => texts.add(name));
      else visit(item);
    }
  };
  for (const { object } of manifests) visit(object.kind === "Secret" ? { name: object.metadata.name } : object);
  return [...texts].join("\n");
}

/** A log is read line by line, so a key of several lines would not be found in it. */
function linesOf(value: string): string[] {
  return value.split(/\r?\n/).flatMap((line) => (line.trim().length >= 16 ? line.trim() : []));
}

/**
 * The values to hide wherever they show. A Secret also holds such things as the user "postgres" or the database "shop".
 * Hiding those in every name, image and link would protect nothing, so they count as words.
 */
export function secretValuesOf(inputs: Inputs): SecretValue[] {
  const { parameters, secretParameters, parametersInSecrets = [], exposed = [], env = [] } = inputs;
  const valuesOf = (names: string[]): string[] => names.flatMap((name) => parameters[name] || []);
  const filledIn = valuesOf(parametersInSecrets);
  const found = [...filledIn, ...exposed];
  const known = found.length > 0 ? publicTextOf(inputs) : "";
  const isWord = (value: string): boolean =>
    (filledIn.includes(value) && ordinary.test(value)) || known.includes(value);
  const overriding = env.flatMap(({ secret, value }) => (secret ? [value, value.trim(), ...linesOf(value)] : []));
  return [
    ...valuesOf(secretParameters),
    ...overriding,
    ...found.map((value) => (isWord(value) ? { word: value } : value)),
  ];
}
