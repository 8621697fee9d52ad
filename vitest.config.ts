import { availableParallelism } from "node:os";
import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";
import "./test/support/no-login.mjs";

const project = (name: string, test: TestProjectInlineConfiguration["test"]): TestProjectInlineConfiguration => ({
  extends: true,
  test: { name, include: [`test/${name}/**/*.test.ts`], ...test },
});

const sharedWorkers = { isolate: false, setupFiles: ["test/support/fresh-start.ts"] };
const patient = { testTimeout: 180_000, hookTimeout: 180_000 };
const kubectl = "test/support/global-kubectl.ts";

const onSandbox = { ...sharedWorkers, ...patient, globalSetup: [kubectl, "test/support/global-cluster.ts"] };

/** The cluster tests that wait for timers, kill processes or go through every case. `npm test` leaves them out. */
const slow = [
  "{faults,sync,docs}/*",
  "access/{routes,sessions}",
  "charts/{deploy,generated,release}",
  "checks/*",
  "cleanup/{bulk,recover}",
  "cli/{journey,pipeline}",
  "confinement/clauses",
  "engine/model",
  "expiry/*",
  "gate/*",
  "images/*",
  "inside/{run,env,login,checkout}",
  "install/{chart,doctor}",
  "live/connection",
  "runner/server",
  "server/lifetime",
  "upgrade/*",
  "usage/*",
].map((files) => `test/cluster/${files}.test.ts`);

// The tests' images name registries that are not theirs to ask. Every process that they start inherits this.
process.env.OFFSHOOT_REGISTRIES = "127.0.0.1";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    // Cluster tests mostly wait, so even two cores are better used by three files at once.
    maxWorkers: Math.min(Math.max(availableParallelism() - 1, 3), 8),
    projects: [
      project("unit", { ...sharedWorkers, testTimeout: 60_000 }),
      project("cluster", { ...onSandbox, exclude: slow }),
      project("cluster-slow", { ...onSandbox, include: slow }),
      project("own-cluster", { ...patient, globalSetup: [kubectl] }),
      project("package", { ...patient, testTimeout: 900_000 }),
    ],
  },
});
