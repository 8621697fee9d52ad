import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "prettier";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { JsonOutputs } from "@/lib/cli/documents";
import { exitCodes } from "@/lib/cli/invocation";
import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { ActivityEntry } from "@/lib/model/activity";
import { BulkItem } from "@/lib/model/bulk";
import { InboxItem } from "@/lib/model/forge";
import { Token } from "@/lib/model/token";
import { configSchema } from "@/lib/config/json-schema";
import { openApiDocument } from "@/lib/server/api/openapi";
import { InventoryEntry } from "@/lib/stack/inventory";
import { KnownRequest } from "@/lib/store/branch-note";
import { RecordHead } from "@/lib/store/record";
import { Revision } from "@/lib/store/revision";
import { UsageDay } from "@/lib/store/usage";
import manifest from "@/package.json";
import { commandTree } from "@/test/support/command-line";
import { breaksBetween, type Surface } from "./breaks";
import { apiSurface, bare, commandSchemas, keysOf } from "./surfaces";

const root = join(import.meta.dirname, "../../..");
const read = (...path: string[]) => readFileSync(join(root, ...path), "utf8");

/** The rest pass between Offshoot's own processes, or belong to other programs. */
const PROMISED = /^(OFFSHOOT_(?!DEV_|GIT_)|KUBECONFIG|\w+_COLOR|CI|GITHUB_|GITLAB_|XDG_)/;

/** The environment variables that the code reads or writes. */
function variables() {
  const files = readdirSync(join(root, "lib"), { recursive: true, encoding: "utf8" });
  const code = files.flatMap((file) => (file.endsWith(".ts") ? read("lib", file) : [])).join("\n");
  const used = new Set(code.match(/(?<=env\.)[A-Z_]+|(?<=")OFFSHOOT_[A-Z_]+(?=")/g));
  return [...used].filter((name) => PROMISED.test(name)).sort();
}

const constants = (values: object) => ({
  properties: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { const: value }])),
});

/** A shape that is used twice is written once. */
function surfaceOf(side: "takes" | "gives", shapes: z.ZodRawShape): Surface {
  const io = side === "takes" ? "input" : "output";
  const { properties, $defs } = z.toJSONSchema(z.object(shapes), { io, unrepresentable: "any", reused: "ref" });
  return { [side]: properties, shapes: $defs };
}

const stored = {
  RecordHead,
  InventoryEntry,
  Revision,
  Token,
  ActivityEntry,
  BulkItem,
  InboxItem,
  KnownRequest,
  UsageDay,
};

const snapshots: [name: string, current: () => object, surface?: (snapshot: any) => Surface][] = [
  ["openapi", openApiDocument, apiSurface],
  [
    "command-line",
    () => ({
      takes: { ...commandSchemas(commandTree()), variables: { enum: variables() } },
      gives: { "exit codes": constants(exitCodes) },
    }),
  ],
  ["command-line-json", () => surfaceOf("gives", JsonOutputs.shape)],
  [
    "configuration",
    () => ({ takes: { "offshoot.yaml": configSchema(), chart: keysOf(parse(read("deploy/chart/values.yaml"))) } }),
  ],
  ["package", () => ({ gives: { bin: constants(manifest.bin) } })],
  [
    "stored",
    () => ({ ...surfaceOf("takes", stored), gives: { marks: constants({ ...labelKeys, ...annotationKeys }) } }),
  ],
];

test.for(snapshots)("nothing of %s is removed, narrowed or newly required", async ([name, current, surface]) => {
  const path = `test/fixtures/interface/${name}.json`;
  const now = bare(current());
  const view = surface ?? ((snapshot: Surface) => snapshot);
  const rewrites = process.env.SNAPSHOT === "write";
  // A break ends the test here, so `npm run snapshot` can only add.
  if (!rewrites || existsSync(join(root, path)))
    expect(breaksBetween(view(JSON.parse(read(path))), view(now)), "This breaks what a release promised").toEqual([]);
  if (rewrites) writeFileSync(join(root, path), await format(JSON.stringify(now), { parser: "json", printWidth: 160 }));
});

test("the package exports no code, which would need a snapshot of its own", () => {
  expect(Object.keys(manifest).filter((key) => /^(main|module|exports|types)$/.test(key))).toEqual([]);
});
