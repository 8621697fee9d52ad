import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import manifest from "@/package.json";

const read = (path: string) => readFileSync(join(import.meta.dirname, "../../..", path), "utf8");

test("the lock file, the chart, and the tarball and image in the manual have the package's version", () => {
  const lock = JSON.parse(read("package-lock.json"));
  const chart = parse(read("deploy/chart/Chart.yaml"));
  const named = ["deploy/Dockerfile", "docs/running-for-a-team.md"].flatMap(
    (path) => read(path).match(/(?<=offshoot[:-])\d+\.\d+\.\d+/g) ?? [],
  );
  const versions = [lock.version, lock.packages[""].version, chart.version, chart.appVersion, ...named];
  expect(new Set(versions)).toEqual(new Set([manifest.version]));
});
