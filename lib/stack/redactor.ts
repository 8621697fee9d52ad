import { LAST_APPLIED } from "@/lib/kube/marks";
import { groupKind, isMap, type KubeObject, type ObjectType } from "@/lib/kube/object";
import { formatPath, mapAt, type Path } from "@/lib/kube/path";
import { HIDDEN, type FieldChange } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";

/** Shorter Secret values, such as "1", would blot out most of a message and protect nothing. */
const SHORTEST_SECRET_VALUE = 4;

function spellings(value: string): string[] {
  const encoded = Buffer.from(value).toString("base64");
  return [value, encoded, JSON.stringify(value).slice(1, -1), encodeURIComponent(Buffer.from(value).toString())];
}

function isSecret(type: ObjectType, path: Path): boolean {
  if (path.at(-1) === LAST_APPLIED) return true;
  return groupKind(type) === "Secret" && (path[0] === "data" || path[0] === "stringData") && path.length > 1;
}

/** Hides Secret data, `last-applied-configuration`, and secret parameters wherever they were filled in. */
export class Redactor {
  private readonly pattern: RegExp | undefined;

  constructor(private readonly secrets: readonly string[]) {
    const texts = [...new Set(secrets.filter(Boolean).flatMap(spellings))].sort((a, b) => b.length - a.length);
    const escaped = texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.pattern = escaped.length > 0 ? new RegExp(escaped.join("|"), "g") : undefined;
  }

  with(secrets: readonly string[]): Redactor {
    return new Redactor([...this.secrets, ...secrets]);
  }

  /** For what the cluster says about an object, because its errors can quote what was sent. */
  static quoting(object: KubeObject, text: string): string {
    if (groupKind(object) !== "Secret") return text;
    const encoded = Object.values(mapAt(object, ["data"]) ?? {}).map(String);
    const values = encoded.flatMap((value) => [value, Buffer.from(value, "base64").toString()]);
    return values
      .filter((value) => value.length >= SHORTEST_SECRET_VALUE)
      .flatMap(spellings)
      .reduce((rest, value) => rest.replaceAll(value, HIDDEN), text);
  }

  text(text: string): string {
    return this.pattern ? text.replace(this.pattern, HIDDEN) : text;
  }

  /** Any JSON, with secret parameters hidden. */
  value(value: unknown): unknown {
    return this.pattern ? this.hide({ apiVersion: "", kind: "" }, [], value) : value;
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
    };
  }

  field(type: ObjectType, change: { path: Path; before: unknown; after: unknown }): FieldChange {
    const before = this.hide(type, change.path, change.before) ?? null;
    const after = this.hide(type, change.path, change.after) ?? null;
    const hidden = JSON.stringify([before, after]).includes(HIDDEN);
    return { path: this.text(formatPath(change.path)), before, after, ...(hidden && { hidden }) };
  }

  private hide(type: ObjectType, path: Path, value: unknown): unknown {
    if (value === undefined) return value;
    if (isSecret(type, path)) return HIDDEN;
    if (typeof value === "string") return this.text(value);
    if (typeof value === "number") return this.secrets.includes(String(value)) ? HIDDEN : value;
    if (Array.isArray(value)) return value.map((item, index) => this.hide(type, [...path, index], item));
    if (!isMap(value)) return value;
    const entries = Object.entries(value).map(([key, item]) => [this.text(key), this.hide(type, [...path, key], item)]);
    return Object.fromEntries(entries);
  }
}
