import type { Operation } from "./operation";

/** Whether an operation has yet to finish its writes. */
export function isWriting(operation: Operation): boolean {
  return operation.outcome === "running" && !operation.steps.some((step) => step.name === "follow");
}

/** A teardown that has asked for its deletions cannot be stopped, since only the cluster is then at work. */
export function isCancellable(operation: Operation): boolean {
  return operation.type === "teardown" ? isWriting(operation) : operation.outcome === "running";
}

/** A test, or a Job that is run again. It changes nothing that is deployed, and leaves the status alone. */
export function isJobRun({ type }: Pick<Operation, "type">): boolean {
  return type === "test" || type === "run";
}

/** The newest operation that changes the environment. */
export function lastChangeOf({ operations }: { operations: Operation[] }): Operation | undefined {
  return operations.find((operation) => !isJobRun(operation));
}

/** Whether an operation that changes the environment has yet to finish its writes. */
export function isChanging(operation: Operation): boolean {
  return !isJobRun(operation) && isWriting(operation);
}
