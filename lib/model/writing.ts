import type { Operation } from "./operation";

/** Whether an operation has yet to finish its writes. */
export function isWriting(operation: Operation): boolean {
  return operation.outcome === "running" && !operation.steps.some((step) => step.name === "follow");
}

/** A teardown that has asked for its deletions cannot be stopped, since only the cluster is then at work. */
export function isCancellable(operation: Operation): boolean {
  return operation.type === "teardown" ? isWriting(operation) : operation.outcome === "running";
}

/** The newest operation that changes the environment. A test does not, and leaves its status alone. */
export function lastChangeOf({ operations }: { operations: Operation[] }): Operation | undefined {
  return operations.find(({ type }) => type !== "test");
}

/** Whether an operation that changes the environment has yet to finish its writes. */
export function isChanging(operation: Operation): boolean {
  return operation.type !== "test" && isWriting(operation);
}
