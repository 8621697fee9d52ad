import { join } from "node:path";
import { defineConfig } from "vitest/config";

const root = join(import.meta.dirname, "../../..");

/** `npm run fixtures` runs save.ts with this. */
export default defineConfig({
  root,
  resolve: { alias: { "@": root } },
  plugins: [
    {
      // A reader never asks how large a chunk is, and a revision that fills a real one would not be a small fixture.
      name: "small-chunks",
      transform: (code, id) =>
        id.endsWith("lib/store/revision.ts") ? code.replace(/(?<=const CHUNK_BYTES = ).*/, "640;") : undefined,
    },
  ],
  test: {
    include: ["test/cluster/upgrade/save.ts"],
    globalSetup: ["test/support/global-cluster.ts"],
    testTimeout: 600_000,
  },
});
