import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A small deploy. The comments at the top of its file say how it ends and what has to be named. */
export interface Case {
  name: string;
  file: string;
  text: string;
  ends: string;
  code: string | undefined;
  names: string[];
  /** A label that its namespace must have. */
  namespaceLabel: string | undefined;
}

const folder = join(import.meta.dirname, "cases");

export function readCase(name: string): Case {
  const file = join(folder, `${name}.yaml`);
  const text = readFileSync(file, "utf8");
  const stated = (key: string) => [...text.matchAll(new RegExp(`^# ${key}: (.+)$`, "gm"))].map((found) => found[1]!);
  const [ends, code, namespaceLabel] = ["ends", "code", "namespace"].map((key) => stated(key)[0]);
  return { name, file, text, ends: ends!, code, names: stated("names"), namespaceLabel };
}

export const cases = readdirSync(folder).map((file) => readCase(file.replace(/\.yaml$/, "")));
