import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import manifest from "@/package.json";

const require = createRequire(import.meta.url);

test("Next is pinned to the installed version, which reads the private variable that the server sets", () => {
  expect(manifest.devDependencies.next).toBe(require("next/package.json").version);
  const loader = readFileSync(require.resolve("next/dist/server/config"), "utf8");
  expect(loader).toContain("JSON.parse(process.env.__NEXT_PRIVATE_STANDALONE_CONFIG)");
});
