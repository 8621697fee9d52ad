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
import { deleteBranch, exampleRepositories, Launch, launchesFile } from "./project";

interface Seeding {
  examples: string;
  /** The data folder. */
  data: string;
  /** The cluster is the sandbox. */
  simulated: boolean;
  report(line: string): void;
}

/** On a real cluster each environment of shop runs a real MySQL, so only a repository's newest are launched. */
const REAL_LAUNCHES = 2;

/** Creates the demo's unmanaged environments, as another tool would have left them. */
async function seedUnmanaged({ cluster }: Installation, examples: string): Promise<void> {
  for (const document of parseAllDocuments(await readFile(join(examples, "shop", "others.yaml"), "utf8"))) {
    await cluster.apply(document.toJS() as KubeObject, { manager: "kubectl" });
  }
}

interface Due {
  repository: string;
  launches: Launch[];
}

/** A project that is not in the data folder's offshoot.yaml keeps its list until it is. */
async function readDue({ projects }: Installation, { data, simulated }: Seeding, path: string): Promise<Due[]> {
  const repository = join(data, path);
  const text = await readFile(launchesFile(repository), "utf8").catch(() => "[]");
  const launches = Launch.array()
    .parse(JSON.parse(text))
    .filter(({ project = "" }) => projects.find(project))
    .slice(simulated ? 0 : -REAL_LAUNCHES);
  return launches.length > 0 ? [{ repository, launches }] : [];
}

/** Launches the first environments. One that fails stays on the list for the next start, and stops nothing. */
export async function seed(installation: Installation, seeding: Seeding, signal: AbortSignal): Promise<void> {
  const { examples, simulated, report } = seeding;
  const due = (await Promise.all(exampleRepositories.map((path) => readDue(installation, seeding, path)))).flat();
  const all = due.flatMap(({ launches }) => launches);
  if (all.length === 0) return;
  report(`Launching ${count(all.length, "example environment")}`);

  async function launch(repository: string, { daysAgo = 0, deleted, ...request }: Launch): Promise<void> {
    const clock = { now: () => Date.now() - daysAgo * 864e5 };
    // With the project's lifetime it would have expired by now.
    if (daysAgo > 0) request.ttl = "30d";
    // Followed by the server, a rollout that is dated back would be overdue at once.
    const context = contextFor({ ...installation, clock, supervisor: undefined }, localActor(), signal);
    await run(context, { type: "deploy", request }, "applied");
    if (deleted && request.branch) await deleteBranch(repository, request.branch);
  }
  async function launchAll({ repository, launches }: Due): Promise<void> {
    const failed = await Promise.all(
      launches.map(async (each) => {
        const problems = await launch(repository, each).then(() => [], problemsOf);
        signal.throwIfAborted();
        for (const { message, fix } of problems) report(`${each.branch} was not launched. ${message} ${fix}`);
        return problems.length > 0 ? [each] : [];
      }),
    );
    const file = launchesFile(repository);
    await (failed.flat().length > 0 ? writeFile(file, JSON.stringify(failed.flat())) : rm(file));
  }
  if (simulated && all.some(({ project }) => project === "shop")) await seedUnmanaged(installation, examples);
  await Promise.all(due.map(launchAll));
  // So that the first page counts the deleted branch.
  await unmanagedIndexOf(installation)?.refresh(0);
}
