import { join } from "node:path";
import { defineConfig } from "vitest/config";
import "../support/no-login.mjs";

const root = join(import.meta.dirname, "../..");

/** run.mjs starts this inside the lab's network. */
export default defineConfig({
  root,
  resolve: { alias: { "@": root } },
  test: {
    name: "lab",
    include: ["test/lab/*.test.ts"],
    testTimeout: 300_000,
    hookTimeout: 180_000,
    // The tests mostly wait for the kubelet and the forge.
    maxWorkers: 3,
  },
});
