import { join } from "node:path";
import { defineConfig } from "vitest/config";
import "../../support/no-login.mjs";

const root = join(import.meta.dirname, "../../..");

/** `npm run fixtures` runs save.ts with this. */
export default defineConfig({
  root,
  resolve: { alias: { "@": root } },
  plugins: [
    {
      // A reader asks for neither limit, and a revision or a record that reaches a real one would not be a small fixture.
      name: "small-limits",
      transform: (code, id) =>
        id.includes("lib/store/")
          ? code.replace(/(?<=const CHUNK_BYTES = ).*/, "640;").replace(/(?<=const PLAIN_LENGTH = ).*/, "3500;")
          : undefined,
    },
  ],
  test: {
    include: ["test/cluster/upgrade/save.ts"],
    globalSetup: ["test/support/global-cluster.ts"],
    testTimeout: 600_000,
  },
});
