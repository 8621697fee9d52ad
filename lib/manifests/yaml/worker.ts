import { parentPort, workerData } from "node:worker_threads";
import { yamlTasks } from "./tasks";

const { task, input } = workerData as { task: keyof typeof yamlTasks; input: never };
parentPort?.postMessage(yamlTasks[task](input));
