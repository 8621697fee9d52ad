import type { z } from "zod";
import type { KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { OffshootError } from "@/lib/model/error";

/** The version of all that is written. Format 1 is read by the same shapes, and becomes this when it is next written. */
export const FORMAT = 2;

/** What a value puts into its object. A key that is `undefined` is removed, and one that is not named stays. */
export type Content = Partial<
  Record<"data" | "binaryData" | "labels" | "annotations", Record<string, string | undefined>>
>;

/** How values of one shape are stored, an object each. */
export interface DocumentKind<Value> {
  kind: "ConfigMap" | "Secret";
  /** The value of the label that finds them all. */
  holds: string;
  name(key: string): string;
  shape: z.ZodType<Value>;
  encode(value: Value): Content;
  /** Gives the JSON value for `shape` to check. It may throw. */
  decode(stored: KubeObject): unknown;
  /** How to mend one that is damaged. Without this it reads as absent and is written over. */
  repair?: string;
}

/** A key of a ConfigMap or a Secret, as text. */
function textOf(stored: KubeObject, key: string): string {
  const text = textAt(stored, ["data", key]) ?? "";
  return stored.kind === "Secret" ? Buffer.from(text, "base64").toString() : text;
}

/** The encoding of a value that is JSON under one key. */
export function jsonUnder(key: string): Pick<DocumentKind<unknown>, "encode" | "decode"> {
  return {
    encode: (value) => ({ data: { [key]: JSON.stringify(value) } }),
    decode: (stored) => JSON.parse(textOf(stored, key)) as unknown,
  };
}

/** Gives the value, and the JSON with the fields that the shape does not know. Throws `newer-record` or `damaged-record`. */
export function parseDocument<Value>(kind: DocumentKind<Value>, stored: KubeObject): { value: Value; json: unknown } {
  const where = `${kind.kind} ${stored.metadata.namespace}/${stored.metadata.name}`;
  if (Number(textOf(stored, "format")) > FORMAT) {
    throw new OffshootError({
      class: "conflict",
      code: "newer-record",
      message: `The record in ${where} was written by a newer Offshoot.`,
      fix: "Upgrade Offshoot. This version leaves the record as it is.",
    });
  }
  try {
    const json = kind.decode(stored);
    return { value: kind.shape.parse(json), json };
  } catch (cause) {
    throw new OffshootError({
      class: "conflict",
      code: "damaged-record",
      message: `The record in ${where} is damaged.`,
      fix: kind.repair ?? "Delete it.",
      cause,
    });
  }
}
