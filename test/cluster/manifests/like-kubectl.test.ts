import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { parseExact } from "@/lib/kube/json";
import { readObjects } from "@/lib/manifests/read";
import { bodies } from "./yaml-arbitraries";

const seed = Number(process.env.SEED ?? 1);
const numRuns = Number(process.env.RUNS ?? 600);

/** One run of kubectl for all the files. It goes on past those that it refuses, which are then absent here. */
async function readByKubectl(texts: string[]) {
  const folder = await mkdtemp(join(tmpdir(), "offshoot-yaml-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  for (const [index, text] of texts.entries()) await writeFile(join(folder, `${index}.yaml`), text);
  const args = ["patch", "--local", "-f", folder, "--type", "merge", "-p", "{}", "-o", "json"];
  const output = await new Promise<string>((resolve) =>
    execFile("kubectl", args, { maxBuffer: 1 << 28 }, (_, stdout) => resolve(stdout)),
  );
  const objects = parseExact(`[${output.replaceAll("\n}\n{", "},{")}]`) as any[];
  return new Map(objects.map((object) => [object.metadata.name, object]));
}

/** Text, because a key such as `constructor` or `__proto__` confuses a comparison of objects. */
const canonical = (value: unknown) =>
  JSON.stringify(value, (_, item) =>
    item && typeof item === "object" && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );

async function compare(texts: string[]) {
  const expected = await readByKubectl(texts);
  const differences = [];
  for (const [index, text] of texts.entries()) {
    const object = expected.get(`case-${index}`);
    const { drafts, blockers } = await readObjects([{ path: "case.yaml", text }], {});
    if (!object) continue;
    const [theirs, ours] = [canonical(object), blockers[0]?.message ?? canonical(drafts[0]?.object)];
    if (theirs !== ours) differences.push({ text, theirs, ours });
  }
  expect(differences.sort((a, b) => a.text.length - b.text.length).slice(0, 8)).toEqual([]);
  expect(expected.size).toBeGreaterThan(texts.length / 2);
}

describe("whatever kubectl reads has the same meaning", () => {
  it.each(Object.entries(bodies))("%s", async (_, body) => {
    const cases = fc.sample(fc.tuple(body, fc.constantFrom("\n", "\n", "\r\n")), { seed, numRuns });
    await compare(
      cases.map(([fields, lineEnd], index) =>
        `apiVersion: example.com/v1\nkind: Case\nmetadata: {name: case-${index}}\n${fields}`.replaceAll("\n", lineEnd),
      ),
    );
  });

  it("JSON, however it is indented", async () => {
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 3 }),
      fc.string({ unit: "binary" }),
      fc.string({ unit: "binary-ascii" }),
    );
    const cases = fc.sample(fc.tuple(value, fc.constantFrom("", "\t", "  ")), { seed, numRuns });
    await compare(
      cases.map(([content, indent], index) =>
        JSON.stringify(
          { apiVersion: "example.com/v1", kind: "Case", metadata: { name: `case-${index}` }, content },
          null,
          indent,
        ),
      ),
    );
  });
});
