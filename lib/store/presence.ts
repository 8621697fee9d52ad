import { randomBytes } from "node:crypto";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus, unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { OffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import { namespaceRef } from "@/lib/stack/stack";

const SECRET = { apiVersion: "v1", kind: "Secret" };
const KEYS = "offshoot-keys";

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

/** Who may make a control namespace that is missing. */
export interface Attendance {
  /** Nobody asked for its writes, so they must not hide the loss of the namespace by making it again. */
  unattended?: boolean;
  /** A key that is missing is kept in memory, until something is stored. */
  previewing?: boolean;
}

/** Makes the control namespace and its key on first use, and notices when they go. */
export class ControlNamespace {
  constructor(
    private readonly cluster: Cluster,
    private readonly name: string,
    private readonly presence: Presence,
    private readonly attendance: Attendance,
  ) {}

  /** Brings `presence` up to date. An account that may not get the namespace goes by the key in it. */
  async check(): Promise<void> {
    const isGone = await this.cluster.get(namespaceRef(this.name)).then(
      (live) => !live || live.metadata.deletionTimestamp !== undefined,
      async (error: unknown) => {
        if (!hasStatus(error, 403)) throw error;
        return (await this.storedKey()) === undefined;
      },
    );
    if (isGone) this.noteGone();
    if (isGone || this.presence.state !== "gone") return;
    this.noteNew();
    // A restore has brought the key back, and the one in memory must not outlast its rotation.
    await this.storedKey();
  }

  async storedKey(): Promise<string | undefined> {
    return this.noteKey(await this.cluster.get({ ...SECRET, namespace: this.name, name: KEYS }));
  }

  async key(onCreated?: (ref: ObjectRef) => void): Promise<string> {
    const metadata = { namespace: this.name, name: KEYS, labels: { [labelKeys.holds]: "keys" } };
    const stored = await this.storedKey();
    if (stored) return stored;
    let checksum = randomBytes(32).toString("base64");
    if (this.attendance.previewing) return (this.presence.lostKey ??= this.presence.key ?? checksum);
    const made = await this.write(() => {
      checksum = this.presence.lostKey ?? checksum;
      return this.cluster.create({ ...SECRET, metadata, data: { checksum } }).catch(unless(409));
    }, onCreated);
    if (!made) return (await this.storedKey()) ?? checksum;
    onCreated?.(refOf(made));
    // Somebody else may have made the namespace again, as Helm does for a server that runs in it.
    this.noteNew();
    return this.noteKey(made) ?? checksum;
  }

  /** Makes the namespace only when a write misses it, so an account without that right works if it exists. */
  async write<T>(write: () => Promise<T>, onCreated?: (ref: ObjectRef) => void): Promise<T> {
    try {
      return await write();
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
    this.noteGone();
    if (this.attendance.unattended && this.presence.key) throw controlNamespaceGone(this.name);
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: this.name } };
    if (await this.cluster.create(namespace).catch(unless(409))) onCreated?.(refOf(namespace));
    this.noteNew();
    return write();
  }

  private noteKey(secret: KubeObject | undefined): string | undefined {
    const key = textAt(secret, ["data", "checksum"]);
    if (key) Object.assign(this.presence, { key, lostKey: undefined });
    return key;
  }

  private noteGone(): void {
    if (this.presence.key) Object.assign(this.presence, { state: "gone", lostKey: this.presence.key });
  }

  private noteNew(): void {
    Object.assign(this.presence, { state: "new", since: performance.now() });
  }
}
