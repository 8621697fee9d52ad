import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const lib = join(import.meta.dirname, "..", "..", "lib");
const declaration = /^export (?:abstract |async )?(?:const|let|class|interface|type|enum|function\*?) (\w+)/gm;

test("a search for a name that lib/ exports finds one thing", () => {
  const files = new Map<string, Set<string>>();
  for (const file of readdirSync(lib, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".ts")))
    for (const [, name] of readFileSync(join(lib, file), "utf8").matchAll(declaration))
      files.set(name!, (files.get(name!) ?? new Set<string>()).add(file));

  expect(files.get("OffshootError")).toEqual(new Set([join("model", "error.ts")]));
  expect(Object.fromEntries([...files].filter(([, places]) => places.size > 1))).toEqual({});
});
