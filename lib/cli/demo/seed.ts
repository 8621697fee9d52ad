import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { localActor } from "@/lib/access/local-actor";
import { controlLosses } from "@/lib/controllers/control-namespace";
import { unmanagedIndexOf } from "@/lib/unmanaged/unmanaged-index";
import { contextFor, type Context, type Installation } from "@/lib/operations/context";
import { run } from "@/lib/operations/begin";
import type { KubeObject } from "@/lib/kube/object";
import { problemsOf } from "@/lib/model/error";
import { count } from "@/lib/model/text";
import { recordName } from "@/lib/store/record";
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
    .filter(({ project = "", later }) => projects.find(project) && (simulated || !later))
    .slice(simulated ? 0 : -REAL_LAUNCHES);
  return launches.length > 0 ? [{ repository, launches }] : [];
}

/** Deletes an environment's record and revisions, as an accident would, which makes its objects a leftover. */
async function loseRecord({ cluster, store, index, signal }: Context, name: string): Promise<void> {
  const record = await store.read(name);
  if (record) await store.revisions.deleteAll(record);
  const ref = { apiVersion: "v1", kind: "ConfigMap", namespace: store.namespace, name: recordName(name) };
  const uid = (await cluster.get(ref))?.metadata.uid;
  if (uid) await cluster.delete(ref, { uid });
  await index?.until(() => !index.view(name), signal);
}

async function launch(context: Context, repository: string, example: Launch): Promise<void> {
  const { daysAgo = 0, deleted, later, ...request } = example;
  const clock = { now: () => Date.now() - daysAgo * 864e5 };
  // With the project's lifetime it would have expired by now.
  if (daysAgo > 0) request.ttl = "30d";
  // Followed by the server, a rollout that is dated back would be overdue at once.
  const launching = later ? context : { ...context, clock, supervisor: undefined };
  const { environment: name } = await run(launching, { type: "deploy", request }, later ? "ready" : "applied");
  if (deleted && request.branch) await deleteBranch(repository, request.branch);
  if (later === "sleep") await run(context, { type: "sleep", name }, "applied");
  if (later === "lose-record") await loseRecord(context, name);
}

/**
 * Launches the first environments, and gives a function that launches those that have to become ready first. One that
 * fails stays on the list for the next start, and stops nothing.
 */
export async function seed(
  installation: Installation,
  seeding: Seeding,
  signal: AbortSignal,
): Promise<() => Promise<void>> {
  const { examples, simulated, report } = seeding;
  const context = contextFor(installation, localActor(), signal);
  const due = (await Promise.all(exampleRepositories.map((path) => readDue(installation, seeding, path)))).flat();
  const all = due.flatMap(({ launches }) => launches);
  if (all.length === 0) return async () => undefined;
  report(`Launching ${count(all.length, "example environment")}`);

  const launched = new Set<Launch>();
  async function launchFrom({ repository, launches }: Due, isNow: (each: Launch) => boolean): Promise<void> {
    await Promise.all(
      launches.filter(isNow).map(async (each) => {
        const problems = await launch(context, repository, each).then(() => [], problemsOf);
        signal.throwIfAborted();
        for (const { message, fix } of problems) report(`${each.branch} was not launched. ${message} ${fix}`);
        if (problems.length === 0) launched.add(each);
      }),
    );
    const [file, left] = [launchesFile(repository), launches.filter((each) => !launched.has(each))];
    await (left.length > 0 ? writeFile(file, JSON.stringify(left)) : rm(file, { force: true }));
  }
  async function launchAll(isNow: (each: Launch) => boolean): Promise<void> {
    await Promise.all(due.map((each) => launchFrom(each, isNow)));
    // So that the navigation counts the deleted branch and the leftover.
    await unmanagedIndexOf(installation)?.refresh(0);
  }
  if (simulated && all.some(({ project }) => project === "shop")) await seedUnmanaged(installation, examples);
  await launchAll(({ later }) => !later);
  // This notes that the new control namespace has stranded nothing, so the leftover to come is not taken for its loss.
  controlLosses(context);
  return () => launchAll(({ later }) => later !== undefined);
}
