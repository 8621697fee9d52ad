import { OffshootError } from "@/lib/model/error";

/** What one process knows of a control namespace. Every copy of a store shares it. */
export interface Presence {
  /** The key that was last read there. From then on a missing namespace is a loss, and not a first use. */
  key?: string;
  /** The key that went with the namespace. A server goes on with it, since its sessions and its gate do. */
  lostKey?: string;
  /** `gone`: it is missing or being deleted. `new`: it was made since, or this process made it or its key, so records may be missing. */
  state?: "gone" | "new";
  /** When it became `new`, by `performance.now`. */
  since?: number;
}

export function controlNamespaceGone(namespace: string): OffshootError {
  return new OffshootError({
    class: "conflict",
    code: "control-namespace-gone",
    message: `The control namespace ${namespace} is gone, with the records of its environments.`,
    fix: "Restore it from a backup, or take the environments back with `offshoot recover`.",
  });
}
