import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { KubeObject } from "@/lib/kube/object";
import { diskUsage } from "@/lib/sources/git/cache-limit";
import { median, ms, printTable } from "./figures";
import { toYaml, withChange } from "./manifests";
import { commit, initRepository, type Files } from "./repository";
import { settle, type Rig } from "./rig";
import { startServer } from "./server";
import { timedDeploy } from "./tools";

const FILES = 50_000;
/** How many of those each commit changes, beside one manifest. */
const CHANGED_FILES = 10;
const WARM_UP_ROUNDS = 2;

/** 1 kB that does not compress well, in one of 500 folders. */
function sourceFile(n: number): Files[number] {
  return [`packages/p${n % 50}/src/m${Math.floor(n / 50) % 10}/f${n}.ts`, randomBytes(768).toString("base64")];
}

const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(2)} MB`;

/** Deploys the same commits from a repository that has only manifests, and from one with 50,000 files beside them. */
export async function benchMonorepo(rig: Rig, given: KubeObject[], rounds: number): Promise<void> {
  const names = ["small", "large"] as const;
  const manifests = (objects: KubeObject[]): Files => [["deploy/all.yaml", toYaml(objects)]];
  const projects: Record<string, object> = {};
  for (const name of names) {
    const repository = join(rig.folder, name);
    const git = await initRepository(repository);
    const others = Array.from({ length: name === "large" ? FILES : 0 }, (_, n) => sourceFile(n));
    await commit(repository, [...manifests(given), ...others], true);
    projects[name] = { source: { git }, manifests: "deploy" };
  }
  const [config, cache] = [join(rig.folder, "monorepo.yaml"), join(rig.folder, "cache")];
  await writeFile(config, JSON.stringify({ projects }));
  const env = { KUBECONFIG: rig.kubeconfig, OFFSHOOT_NAMESPACE: "bench-monorepo", XDG_CACHE_HOME: cache };
  const server = await startServer(config, env);
  const run = randomBytes(3).toString("hex");
  async function deploy(project: string, changes?: number): Promise<number> {
    const request = { project, branch: "main", name: `${project}-${run}` };
    const time = await timedDeploy(() => server.call("POST", "/deploys?wait=applied", request), changes);
    await settle(rig, request.name);
    return time;
  }

  try {
    for (const name of names) await deploy(name);
    const filled = await diskUsage(cache);
    const times = { small: [] as number[], large: [] as number[] };
    let growth = 0;
    for (let round = 0, objects = given; round < WARM_UP_ROUNDS + rounds; round++) {
      console.error(`Commit ${round + 1} of ${WARM_UP_ROUNDS + rounds}`);
      objects = withChange(objects, round, `commit ${round}`);
      for (const name of round % 2 ? names : names.toReversed()) {
        const others = Array.from({ length: name === "large" ? CHANGED_FILES : 0 }, (_, n) =>
          sourceFile(round + n * 4999),
        );
        const before = await diskUsage(cache);
        await commit(join(rig.folder, name), [...manifests(objects), ...others]);
        const time = await deploy(name, 1);
        if (round >= WARM_UP_ROUNDS) times[name].push(time);
        if (name === "large") growth = Math.max(growth, (await diskUsage(cache)) - before);
      }
    }
    const [small, large] = [median(times.small), median(times.large)];
    const compared = `${ms(large)}; small repository ${ms(small)}: ${(large / small).toFixed(2)}×`;
    printTable(`${FILES.toLocaleString("en")} files beside the manifests`, [
      ["Deploy of a new commit, through the server", compared, "1.3×", large <= small * 1.3],
      ["Cache for a new commit, at most", megabytes(growth), "2 MB", growth < 2e6],
      ["Cache after the first deploy of both", megabytes(filled)],
    ]);
  } finally {
    await server.stop();
  }
}
