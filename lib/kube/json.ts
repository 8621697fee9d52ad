/*
 * Kubernetes has 64-bit integers, and Node 20 has no way to read or write one in JSON without rounding it. So inside
 * Offshoot such a number is a string of its digits behind an invisible mark. That survives cloning, storing and
 * comparing, prints as the number, and is turned back here, on the wire.
 */
const MARK = "\u2063\u2064";
const marked = new RegExp(`^${MARK}-?\\d{16,19}$`);
const markedInJson = new RegExp(`(?<!\\\\)"${MARK}(-?\\d{16,19})"(?!:)`, "g");

export function fitsInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

/** Past 64 bits Kubernetes rounds too. */
export function exactInteger(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) || !fitsInt64(value) ? Number(value) : `${MARK}${value}`;
}

export function isExactInteger(value: unknown): boolean {
  return typeof value === "string" && marked.test(value);
}

/** The server reads an apply's body as YAML, which refuses these characters or takes them for line ends. */
const unsafeInYaml = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

export function stringifyExact(value: unknown): string {
  return JSON.stringify(value)
    .replace(markedInJson, "$1")
    .replace(unsafeInYaml, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function parseExact(json: string): unknown {
  if (!/[:,[]\s*-?\d{16,19}\s*[,\]}]/.test(json)) return JSON.parse(json);
  let inString = false;
  const quoted = json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return !inString && /^-?\d{16,19}$/.test(token) ? JSON.stringify(exactInteger(BigInt(token))) : token;
  });
  return JSON.parse(quoted);
}

/** A deep copy of maps, lists and scalars, several times as fast as `structuredClone`. */
export function cloneJson<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(cloneJson) as T;
  const copy = { ...value };
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = cloneJson(copy[key]);
  return copy;
}

/** How many maps, lists and scalars a value consists of. */
export function valuesIn(value: unknown): number {
  if (typeof value !== "object" || value === null) return 1;
  return (Array.isArray(value) ? value : Object.values(value)).reduce<number>((sum, item) => sum + valuesIn(item), 1);
}
