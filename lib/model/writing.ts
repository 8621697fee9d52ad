import type { Operation } from "./operation";

/** Whether an operation has yet to finish its writes. */
export function isWriting(operation: Operation): boolean {
  return operation.outcome === "running" && !operation.steps.some((step) => step.name === "follow");
}
