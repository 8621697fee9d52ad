import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { localActor } from "@/lib/access/local-actor";
import { unmanagedIndexOf } from "@/lib/unmanaged/unmanaged-index";
import { contextFor, type Installation } from "@/lib/operations/context";
import { run } from "@/lib/operations/begin";
import type { KubeObject } from "@/lib/kube/object";
import { problemsOf } from "@/lib/model/error";
import { count } from "@/lib/model/text";
import { deleteBranch, Launch, launchesFile } from "./project";

interface Seeding {
  example: string;
  repository: string;
  /** The cluster is the sandbox. */
  simulated: boolean;
  report(line: string): void;
}

/** On a real cluster each environment runs a real MySQL, so only the newest ones are launched. */
const REAL_LAUNCHES = 2;

/** Creates the demo's unmanaged environments, as another tool would have left them. */
async function seedUnmanaged({ cluster }: Installation, example: string): Promise<void> {
  for (const document of parseAllDocuments(await readFile(join(example, "others.yaml"), "utf8"))) {
    await cluster.apply(document.toJS() as KubeObject, { manager: "kubectl" });
  }
}

/** Launches the first environments. One that fails stays on the list for the next start, and stops nothing. */
export async function seed(installation: Installation, seeding: Seeding, signal: AbortSignal): Promise<void> {
  const { example, repository, simulated, report } = seeding;
  const file = launchesFile(repository);
  const text = await readFile(file, "utf8").catch(() => undefined);
  if (!text) return;
  const launches = Launch.array()
    .parse(JSON.parse(text))
    .slice(simulated ? 0 : -REAL_LAUNCHES);
  report(`Launching ${count(launches.length, "example environment")}`);

  async function launch({ daysAgo = 0, deleted, ...request }: Launch): Promise<void> {
    const clock = { now: () => Date.now() - daysAgo * 864e5 };
    // With the project's lifetime it would have expired by now.
    if (daysAgo > 0) request.ttl = "30d";
    // Followed by the server, a rollout that is dated back would be overdue at once.
    const context = contextFor({ ...installation, clock, supervisor: undefined }, localActor(), signal);
    await run(context, { type: "deploy", request }, "applied");
    if (deleted && request.branch) await deleteBranch(repository, request.branch);
  }
  if (simulated) await seedUnmanaged(installation, example);
  const failed = await Promise.all(
    launches.map(async (each) => {
      const problems = await launch(each).then(() => [], problemsOf);
      signal.throwIfAborted();
      for (const { message, fix } of problems) report(`${each.branch} was not launched. ${message} ${fix}`);
      return problems.length > 0 ? [each] : [];
    }),
  );
  // So that the first page counts the deleted branch.
  await unmanagedIndexOf(installation)?.refresh(0);
  await (failed.flat().length > 0 ? writeFile(file, JSON.stringify(failed.flat())) : rm(file));
}
