import { z } from "zod";
import { isMap } from "@/lib/kube/object";
import { didYouMean } from "@/lib/manifests/suggest";
import { Duration } from "@/lib/model/duration";

// The file's scalars all arrive as text, exactly as they were written, so that `1.10` and `010` keep their digits.

/** What an issue carries beside its message, which continues a sentence that starts with the key. */
export interface Advice {
  fix: string;
  code?: string;
}

export function reportIssue(context: z.RefinementCtx, path: PropertyKey[], message: string, advice: Advice): void {
  context.addIssue({ code: "custom", path, message, params: advice, continue: true });
}

export function textThat(passes: (text: string) => boolean, what: string, fix: string): z.ZodString {
  return z
    .string()
    .superRefine((text, context) => {
      if (!passes(text)) reportIssue(context, [], `is ${JSON.stringify(text)}, which is not ${what}`, { fix });
    })
    .meta({ expects: what });
}

/** As `textThat`, for a place where a secret may have been pasted by mistake: the message does not quote the text. */
export function unquotedTextThat(passes: (text: string) => boolean, message: string, fix: string): z.ZodString {
  return z.string().superRefine((text, context) => {
    if (!passes(text)) reportIssue(context, [], message, { fix });
  });
}

export const VARIABLE_NAME = /^[A-Za-z_][A-Za-z0-9_]*$/;

/** Many tokens would do as a name. They have a known prefix, or a long run with both digits and small letters. */
const TOKEN = /^(gh[pousr]|gto|github_pat|whsec|[sr]k_(live|test))_|(?=[^_]*\d)(?=[^_]*[a-z])[^_]{20}/;

/** For each key that names an environment variable. Later messages quote the name, so a pasted secret stops here. */
export const Variable = unquotedTextThat(
  (name) => VARIABLE_NAME.test(name) && !TOKEN.test(name),
  "is not the name of an environment variable",
  "Put the secret in an environment variable, and write its name alone here, such as SHOP_TOKEN, with no $.",
);

export const NonBlank = textThat((text) => text.trim() !== "", "a value", "Give it a value, or remove the key.");

export function durationSuchAs(examples: string): z.ZodString {
  const fix = `Write a number and a unit, such as ${examples}.`;
  return textThat((text) => Duration.safeParse(text).success, "a duration", fix);
}

/** Takes a word in any letter case, and gives it as it is written here. */
export function oneOf<const Word extends string>(...words: Word[]): z.ZodType<Word> {
  const meant = (text: string): Word | undefined => words.find((word) => word.toLowerCase() === text.toLowerCase());
  return z
    .string()
    .superRefine((text, context) => {
      if (meant(text)) return;
      const fix = `${didYouMean(text, words)}Use one of: ${words.join(", ")}.`;
      reportIssue(context, [], `is ${JSON.stringify(text)}, which is not one of its choices`, { fix });
    })
    .meta({ enum: words })
    .transform((text) => meant(text) ?? (text as Word));
}

export function readBoolean(text: string): boolean | undefined {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : undefined;
}

export const Flag = textThat(
  (text) => readBoolean(text) !== undefined,
  "true or false",
  "Write true or false.",
).transform((text) => readBoolean(text) === true);

/** One item may be written without the brackets. */
export function listOf(item: z.ZodType<string>): z.ZodType<string[]> {
  return z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(item));
}

function keysOf(value: unknown): string[] {
  return isMap(value) ? Object.keys(value) : [];
}

/** Zod skips a refinement once a field has failed. These run anyway, so that every fault is reported at once. */
const always = { when: (): boolean => true };

/** A map whose keys the user chooses. */
export function mapOf<Value>(key: z.ZodString, value: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  // The path already names the key, so the message does not quote it again.
  const expects = key.meta()?.expects;
  return z
    .record(z.string(), value)
    .superRefine((map, context) => {
      for (const name of keysOf(map))
        for (const issue of key.safeParse(name).error?.issues ?? [])
          context.addIssue({
            ...issue,
            path: [name],
            message: typeof expects === "string" ? `is not ${expects}` : issue.message,
          });
    }, always)
    .default({});
}

/** A map with fixed keys. Those in `unsupported` are refused by name, with what to do instead. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
  unsupported: Record<string, string> = {},
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  return z
    .looseObject(shape)
    .superRefine((map, context) => {
      for (const key of keysOf(map).filter((name) => !known.includes(name))) {
        const instead = Object.hasOwn(unsupported, key) ? unsupported[key] : undefined;
        if (instead) reportIssue(context, [key], "is not supported", { code: "unsupported-key", fix: instead });
        else
          reportIssue(context, [key], "is not a key that Offshoot knows", {
            code: "unknown-key",
            fix: `${didYouMean(key, known)}The keys here are: ${known.join(", ")}.`,
          });
      }
    }, always)
    .transform((map) => map as z.output<z.ZodObject<Shape>>);
}

export const Link = textThat(
  (text) => /^(https?:\/\/\S|\$\{\w+\})\S*$/i.test(text),
  "a web address",
  "Start it with https:// or http://, such as https://${ENVIRONMENT}.review.example.com.",
);
