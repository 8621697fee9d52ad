import { isUtf8 } from "node:buffer";
import { exactInteger, fitsInt64 } from "@/lib/kube/json";

/** Integers are `bigint` and floats are `number`, because they are spelt differently as keys. */
export type Scalar = string | boolean | bigint | number | null;

const spellings: [Scalar, string][] = [
  [true, "y Y yes Yes YES true True TRUE on On ON"],
  [false, "n N no No NO false False FALSE off Off OFF"],
  [null, " ~ null Null NULL"],
  [NaN, ".nan .NaN .NAN"],
  [Infinity, ".inf .Inf .INF +.inf +.Inf +.INF"],
  [-Infinity, "-.inf -.Inf -.INF"],
];
const words = new Map(spellings.flatMap(([value, all]) => all.split(" ").map((word) => [word, value] as const)));

const integer = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const float = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const bareFraction = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;

function readInteger(text: string): bigint | undefined {
  // kubectl's parser also takes a binary number's sign after its prefix.
  const [, sign, digits] = integer.exec(text.replace(/^0b([-+])/, "$10b")) ?? [];
  if (!digits || digits.length > 400) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, "0o"));
  const value = sign === "-" ? -magnitude : magnitude;
  return fitsInt64(value) || (!sign && value < 2n ** 64n) ? value : undefined;
}

/** What kubectl makes of a value that has no quotes: YAML 1.1, without dates and base 60. */
export function readPlain(text: string): Scalar {
  const word = words.get(text);
  if (word !== undefined) return word;
  if (!/^[-+\d]/.test(text) && !(text.length < 400 && bareFraction.test(text))) return text;
  const digits = text.replaceAll("_", "");
  return readInteger(digits) ?? (float.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text);
}

/** Go replaces each byte that is not UTF-8, where Node replaces a broken sequence as one. */
function bytesAsText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = "";
  for (let at = 0; at < bytes.length;) {
    const length = [1, 2, 3, 4].find((each) => isUtf8(bytes.subarray(at, at + each)));
    text += length ? bytes.toString("utf8", at, at + length) : "\ufffd";
    at += length ?? 1;
  }
  return text;
}

/** The value under one of YAML's own tags, such as `int`; undefined if it is not of that type. */
export function readTagged(tag: string, text: string): Scalar | undefined {
  const value = readPlain(text);
  switch (tag) {
    case "null":
      return value === null ? value : undefined;
    case "bool":
      return typeof value === "boolean" ? value : undefined;
    case "int":
      return typeof value === "bigint" ? value : undefined;
    case "float":
      return typeof value === "bigint" || typeof value === "number" ? Number(value) : undefined;
    case "binary":
      return isBase64(text) ? bytesAsText(Buffer.from(text, "base64")) : undefined;
    default:
      return text;
  }
}

/** As strict as Kubernetes, which skips line ends and wants padding. */
export function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, "");
  return joined.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(joined);
}

/** Go's `%g` of a 32-bit float. */
function floatKey(value: number): string {
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? ".nan" : single > 0 ? ".inf" : "-.inf";
  if (Object.is(single, -0)) return "-0";
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const shortest = Number(single.toPrecision(digits));
  const exponent = Number(shortest.toExponential().split("e")[1]);
  return exponent < -4 || exponent >= 6 ? shortest.toExponential().replace(/(e[-+])(\d)$/, "$10$2") : String(shortest);
}

export function toKey(value: Exclude<Scalar, null>): string {
  return typeof value === "number" ? floatKey(value) : String(value);
}

export function toJson(value: Scalar): string | number | boolean | null {
  if (typeof value === "bigint") return exactInteger(value);
  // A whole float is written without a point, and so is an integer by the time that the cluster reads it.
  const whole = typeof value === "number" && Number.isInteger(value) && Math.abs(value) < 1e21;
  return whole ? exactInteger(BigInt(String(value))) : value;
}
