import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadKubeconfig } from "@/lib/kube/kubeconfig";
import { startSandbox, type Sandbox } from "@/lib/sandbox/sandbox";
import { serve } from "@/lib/server/serve";
import { writeConfig } from "./config";
import { shutdownSignal } from "./shutdown";
import { openDemoFolder, type DemoFolder } from "./folder";
import { exampleRepositories, makeRepository } from "./project";
import { seed } from "./seed";

export interface DemoOptions {
  port?: number;
  data?: string;
  /** A context of the user's kubeconfig, to use in place of the sandbox. */
  context?: string;
  /** Adds a second sandbox. The data folder keeps it from then on. */
  secondCluster?: boolean;
  /** Called when the address has been printed. An error after that is no longer a refusal. */
  onRunning?(): void;
}

/** The build puts the examples beside the bundled command line. */
const examples = join(import.meta.dirname, "examples");

const report = (line: string): void => void process.stderr.write(`${line}\n`);

function welcome(folder: DemoFolder, address: string, sandbox: Sandbox | undefined, context?: string): string {
  return [
    "",
    sandbox
      ? "Offshoot is running on a sandbox: a real Kubernetes control plane whose pods are simulated."
      : `Offshoot is running the example on your context ${context}. Its environments stay after it stops.`,
    "",
    ...(sandbox ? [`  Kubeconfig:  ${sandbox.kubeconfig}`] : []),
    `  Repository:  ${folder.shop}`,
    `  Components:  ${folder.tickets}`,
    `  Config:      ${folder.config}`,
    "",
    "Commit to a repository there to have a change to preview. Ctrl-C stops the demo and keeps its data.",
    "Open this address:",
    "",
    address,
    "",
  ].join("\n");
}

async function runUntilEnded(options: DemoOptions, signal: AbortSignal, undo: (() => Promise<void>)[]): Promise<void> {
  const { port, data, context } = options;
  // A misspelt context leaves no folder behind.
  if (context !== undefined) loadKubeconfig({ context });
  const folder = await openDemoFolder(data, context);
  undo.push(folder.release);
  await Promise.all(exampleRepositories.map((path) => makeRepository(examples, folder.path, path)));

  const hasSecond = options.secondCluster ?? existsSync(folder.secondCluster);
  const sandboxes: Sandbox[] = [];
  for (const directory of context ? [] : [folder.cluster, ...(hasSecond ? [folder.secondCluster] : [])]) {
    const started = await startSandbox({ directory, report, signal });
    sandboxes.push(started);
    undo.push(started.stop);
  }
  const [sandbox] = sandboxes;
  await writeConfig(examples, folder.config, sandboxes);

  report("Starting the dashboard");
  // A line for each operation would bury the address.
  process.env.OFFSHOOT_LOG_LEVEL ||= "warn";
  // Simulated pods pull nothing, so no registry can tell what they run.
  if (sandbox) process.env.OFFSHOOT_REGISTRIES ??= "";
  const cluster = sandbox ? { kubeconfig: sandbox.kubeconfig, simulated: true } : { context };
  const server = await serve({ port, config: folder.config, ...cluster });
  undo.push(() => server.close());
  for (const each of sandboxes) each.setGate(new URL("/gate", server.address));
  const seeding = { examples, data: folder.path, simulated: Boolean(sandbox), report };
  const seedTheRest = await seed(server.installation, seeding, signal);

  signal.throwIfAborted();
  process.stdout.write(`${welcome(folder, server.address, sandbox, context)}\n`);
  options.onRunning?.();
  const stopped = once(signal, "abort");
  const failures = sandboxes.map(({ failed }) => failed.then((error) => Promise.reject(error)));
  await Promise.race([stopped, seedTheRest().then(() => stopped), ...failures]);
}

/** `offshoot demo`: the example projects and the dashboard, on a sandbox or on one of the user's clusters. */
export async function runDemo(options: DemoOptions): Promise<void> {
  const signal = shutdownSignal(() => report("The program that started the demo has ended, so the demo stops too."));
  const undo: (() => Promise<void>)[] = [];
  try {
    await runUntilEnded(options, signal, undo);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    for (const step of undo.reverse()) await step();
  }
}
