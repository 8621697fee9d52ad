import type { Operation } from "./operation";

/** Whether an operation has yet to finish its writes. */
export function isWriting(operation: Operation): boolean {
  return operation.outcome === "running" && !operation.steps.some((step) => step.name === "follow");
}

/** A teardown that has asked for its deletions cannot be stopped, since only the cluster is then at work. */
export function isCancellable(operation: Operation): boolean {
  return operation.type === "teardown" ? isWriting(operation) : operation.outcome === "running";
}
