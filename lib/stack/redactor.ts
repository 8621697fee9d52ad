import { LAST_APPLIED } from "@/lib/kube/labels";
import { groupKind, isMap, type KubeObject, type ObjectType } from "@/lib/kube/object";
import { formatPath, type Path, type Segment } from "@/lib/kube/path";
import { isSecretField, findTexts } from "@/lib/kube/texts";
import { HIDDEN, type FieldChange } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";

/** Shorter Secret values, such as "1", would blot out most of a message and protect nothing. */
const SHORTEST_SECRET_VALUE = 4;

function spellings(value: string): string[] {
  const encoded = Buffer.from(value).toString("base64");
  return [value, encoded, JSON.stringify(value).slice(1, -1), encodeURIComponent(Buffer.from(value).toString())];
}

/** A `word`, such as "root" or "5432", is too common to hide in names and messages. It is hidden in settings alone. */
export type SecretValue = string | { word: string };

/** The fields that hold an application's settings. */
const settings = new Set<unknown>(["value", "args", "command", "data", "annotations"]);

function patternOf(values: string[]): string {
  const texts = [...new Set(values.filter(Boolean).flatMap(spellings))].sort((a, b) => b.length - a.length);
  const patterns = texts.map((text) => {
    const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    // In a connection string, a Service's address may have moved to the environment's namespace.
    return /[@:=]/.test(text) ? escaped.replace(/(?<=\w\\\.)[a-z0-9-]+/gi, "[A-Za-z0-9-]+") : escaped;
  });
  return patterns.join("|");
}

/** Hides a Secret's values, `last-applied-configuration`, and secret parameters wherever they were filled in. */
export class Redactor {
  private readonly pattern: RegExp | undefined;
  private readonly words: RegExp | undefined;

  constructor(private readonly secrets: readonly SecretValue[]) {
    const texts = patternOf(secrets.filter((secret) => typeof secret === "string"));
    const words = patternOf(secrets.flatMap((secret) => (typeof secret === "string" ? [] : secret.word)));
    this.pattern = texts ? new RegExp(texts, "g") : undefined;
    this.words = words
      ? new RegExp(`(?:(?<![A-Za-z0-9])|(?<=(?:^|\\s)-p))(?:${words})(?![A-Za-z0-9])`, "g")
      : undefined;
  }

  /** Whether there is no secret parameter to hide. */
  get isEmpty(): boolean {
    return !this.pattern && !this.words;
  }

  with(secrets: readonly SecretValue[]): Redactor {
    return new Redactor([...this.secrets, ...secrets]);
  }

  /** For what the cluster says about an object, because its errors can quote what was sent. */
  static quoting(object: KubeObject, text: string): string {
    if (groupKind(object) !== "Secret") return text;
    return findTexts(object, (value) => value.length >= SHORTEST_SECRET_VALUE)
      .filter(({ path }) => isSecretField(object, path))
      .flatMap(({ text: value }) => {
        const bytes = Buffer.from(value, "latin1");
        return [...spellings(value), ...spellings(bytes.toString()), bytes.toString("base64")];
      })
      .sort((a, b) => b.length - a.length)
      .reduce((rest, value) => rest.replaceAll(value, HIDDEN), text);
  }

  text(text: string): string {
    return this.pattern ? text.replace(this.pattern, HIDDEN) : text;
  }

  object(object: KubeObject): KubeObject {
    return this.hide(object, [], object) as KubeObject;
  }

  problem(problem: Problem): Problem {
    return {
      ...problem,
      ...(problem.field && { field: this.text(problem.field) }),
      message: this.text(problem.message),
      evidence: problem.evidence.map((line) => this.text(line)),
      fix: this.text(problem.fix),
      ...(problem.allow && {
        allow: Object.fromEntries(
          Object.entries(problem.allow).map(([key, entries]) => [key, entries.map((entry) => this.text(entry))]),
        ),
      }),
    };
  }

  field(type: ObjectType, change: { path: Path; before: unknown; after: unknown }): FieldChange {
    const before = this.hide(type, [...change.path], change.before) ?? null;
    const after = this.hide(type, [...change.path], change.after) ?? null;
    const hidden = JSON.stringify([before, after]).includes(HIDDEN);
    return { path: this.text(formatPath(change.path)), before, after, ...(hidden && { hidden }) };
  }

  private hide(type: ObjectType, path: Segment[], value: unknown): unknown {
    if (value === undefined) return value;
    if (path.at(-1) === LAST_APPLIED) return HIDDEN;
    if (!isMap(value) && !Array.isArray(value) && isSecretField(type, path)) return HIDDEN;
    if (typeof value === "string") {
      const text = this.text(value);
      return this.words && path.some((segment) => settings.has(segment)) ? text.replace(this.words, HIDDEN) : text;
    }
    if (typeof value === "number")
      return this.secrets.length > 0 && this.secrets.includes(String(value)) ? HIDDEN : value;
    const inner = (item: unknown, key: string | number): unknown => {
      path.push(key);
      const hidden = this.hide(type, path, item);
      path.pop();
      return hidden;
    };
    if (Array.isArray(value)) return value.map(inner);
    if (!isMap(value)) return value;
    return Object.fromEntries(Object.keys(value).map((key) => [this.text(key), inner(value[key], key)]));
  }
}
