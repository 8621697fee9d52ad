import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "prettier";
import { expect, test } from "vitest";
import { root, textOf } from "@/test/support/manual";
import { MARKER, references } from "./references";

test.for(Object.entries(references))("%s lists what the code has today", async ([page, reference]) => {
  const [introduction] = textOf(page).split(MARKER);
  const current = await format(`${introduction}${MARKER}\n\n${reference()}`, { parser: "markdown" });
  if (process.env.SNAPSHOT === "write") writeFileSync(join(root, page), current);
  expect(textOf(page), "Run `npm run snapshot`").toBe(current);
});
