import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    // Cluster tests mostly wait, so even two cores are better used by three files at once.
    maxWorkers: Math.min(Math.max(availableParallelism() - 1, 3), 8),
    projects: [
      { extends: true, test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 60_000 } },
      {
        extends: true,
        test: {
          name: "cluster",
          include: ["test/cluster/**/*.test.ts"],
          globalSetup: ["test/support/global-cluster.ts"],
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
      {
        extends: true,
        test: { name: "package", include: ["test/package/*.test.ts"], testTimeout: 900_000, hookTimeout: 180_000 },
      },
    ],
  },
});
