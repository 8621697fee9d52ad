import { join } from "node:path";
import { defineConfig } from "vitest/config";
import "../support/no-login.mjs";

const root = join(import.meta.dirname, "../..");
const quiet = "test/real-node/quiet-node.test.ts";

/** run.mjs starts this inside the real node's network. The tests mostly wait for the kubelet, so many run at once. */
export default defineConfig({
  root,
  resolve: { alias: { "@": root } },
  test: {
    projects: [
      { extends: true, test: { name: "quiet-node", include: [quiet], sequence: { groupOrder: 1 } } },
      {
        extends: true,
        test: {
          name: "real-node",
          include: ["test/real-node/*.test.ts"],
          exclude: [quiet],
          sequence: { groupOrder: 2 },
        },
      },
    ],
    testTimeout: 600_000,
    hookTimeout: 300_000,
    // A kubelet that is starved reports an exit seconds late, and by then the container counts as up.
    maxWorkers: 2,
    maxConcurrency: 12,
  },
});
