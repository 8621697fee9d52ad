import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { isMap } from "@/lib/kube/object";
import { limits } from "@/lib/model/limits";
import type { YamlContext } from "@/lib/manifests/ledger";
import { overLimit, Unreadable } from "@/lib/manifests/limits";
import { OutOfMemory, renderMemory } from "@/lib/manifests/memory";
import type { yamlTasks } from "./tasks";

/** The build defines it: the worker's bundle, beside the command line's. */
declare const YAML_WORKER_FILE: string | undefined;

/** A worker cannot load TypeScript, so a process that runs from source bundles it for itself. */
async function workerScript(): Promise<string> {
  if (typeof YAML_WORKER_FILE === "string") return readFile(join(import.meta.dirname, YAML_WORKER_FILE), "utf8");
  const { build } = await import("esbuild");
  const entryPoints = [join(import.meta.dirname, "worker.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: "node", write: false });
  return outputFiles.map(({ text }) => text).join("");
}

let script: string | undefined;

/** Of a worker's share, what its young generation, its code and its answer take. */
const OVERHEAD_MIB = 64;

type Tasks = typeof yamlTasks;

/** Does a task in a thread that has ended by the time that this settles. Throws `Unreadable` past a limit. */
export async function inYamlWorker<Task extends keyof Tasks>(
  task: Task,
  input: Parameters<Tasks[Task]>[0],
  { signal, ledger }: YamlContext,
): Promise<ReturnType<Tasks[Task]>> {
  const source = (script ??= await workerScript());
  return renderMemory.run({ signal, waiting: ledger?.waiting }, async (share) => {
    const worker = new Worker(source, {
      eval: true,
      execArgv: [],
      workerData: { task, input },
      resourceLimits: { maxOldGenerationSizeMb: share.bytes / 2 ** 20 - OVERHEAD_MIB, maxYoungGenerationSizeMb: 32 },
    });
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), limits.renderMilliseconds);
    try {
      const [answer] = await once(worker, "message", { signal: AbortSignal.any([share.signal, late.signal]) });
      return answer as ReturnType<Tasks[Task]>;
    } catch (error) {
      share.signal.throwIfAborted();
      if (late.signal.aborted) throw new Unreadable(overLimit.time);
      throw isMap(error) && error.code === "ERR_WORKER_OUT_OF_MEMORY" ? new OutOfMemory() : error;
    } finally {
      clearTimeout(timer);
      await worker.on("error", () => undefined).terminate();
    }
  });
}
