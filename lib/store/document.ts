import { randomBytes } from "node:crypto";
import type { Cluster, ListOptions } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { isMap, type JsonMap, type KubeObject, type ObjectType } from "@/lib/kube/object";
import { isOffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import { FORMAT, parseDocument, type Content, type DocumentKind } from "./document-kind";
import { Memory } from "./memory";
import { withUnknownFields } from "./unknown-fields";

/** Names the last writes of a document, so that one whose answer was lost can be told from one that lost a race. */
const WRITES = "offshoot.dev/writes";
const WRITES_KEPT = 32;
const MOST_ATTEMPTS = 20;
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/** As JSON has it, so without the keys that are undefined. */
export function isSameJson(one: unknown, other: unknown): boolean {
  if ((one ?? null) === (other ?? null)) return true;
  if (Array.isArray(one) && Array.isArray(other))
    return one.length === other.length && one.every((item, index) => isSameJson(item, other[index]));
  if (!isMap(one) || !isMap(other)) return false;
  const keysOf = (map: JsonMap): string[] => Object.keys(map).filter((key) => map[key] !== undefined);
  const keys = keysOf(one);
  const isSame = (key: string): boolean => other[key] !== undefined && isSameJson(one[key], other[key]);
  return keys.length === keysOf(other).length && keys.every(isSame);
}

function writesOf(stored: KubeObject | undefined): string[] {
  return stored?.metadata.annotations?.[WRITES]?.split(" ") ?? [];
}

function merged(before: unknown, changes: Content["data"]): Record<string, string> {
  const entries = Object.entries({ ...(isMap(before) && before), ...changes });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => typeof entry[1] === "string"));
}

/** The documents of one kind in the control namespace. */
export class Documents<Value> {
  readonly type: ObjectType;

  constructor(
    private readonly cluster: Cluster,
    private readonly namespace: string,
    private readonly kind: DocumentKind<Value>,
    /** An update starts from what this has, and the cluster says if that is stale. */
    private readonly memory: Memory = new Memory(),
  ) {
    this.type = { apiVersion: "v1", kind: kind.kind };
  }

  /** Selects all of them for a list or a watch, or only those with this key or label. */
  scope({ key, label }: { key?: string; label?: string } = {}): ListOptions {
    return {
      namespace: this.namespace,
      labelSelector: [`${labelKeys.holds}=${this.kind.holds}`, label ?? []].flat().join(),
      fieldSelector: key === undefined ? undefined : `metadata.name=${this.kind.name(key)}`,
    };
  }

  /** The object as the cluster has it, whether or not it can be parsed. */
  object(key: string): Promise<KubeObject | undefined> {
    return this.memory.read(this.cluster, this.ref(key));
  }

  objects(): Promise<KubeObject[]> {
    return this.cluster.list(this.type, this.scope());
  }

  /** Leaves the content on the API server. Rejects if there is no such document. */
  async metadata(key: string): Promise<KubeObject["metadata"]> {
    const path = await this.cluster.path(this.ref(key));
    return (await this.cluster.request<KubeObject>({ path, accept: METADATA_ONLY })).metadata;
  }

  async read(key: string): Promise<Value | undefined> {
    return this.parse(await this.object(key))?.value;
  }

  /** Leaves out those that are damaged or of a newer format. */
  async list(): Promise<Value[]> {
    return (await this.objects()).flatMap((stored) => {
      try {
        return [parseDocument(this.kind, stored).value];
      } catch {
        return [];
      }
    });
  }

  /**
   * Reads, changes and writes until nobody got in between, and gives the new value. The last call of `change` takes
   * effect, once, even if an answer is lost. It must not alter its argument. `undefined` stands for no document, and
   * an equal value is not written.
   */
  async update(
    key: string,
    change: (value: Value | undefined) => Value | undefined | Promise<Value | undefined>,
  ): Promise<Value | undefined> {
    const write = randomBytes(4).toString("hex");
    let guess = this.memory.recall(this.kind.name(key));
    let changed: Value | undefined;
    for (let attempt = 1; ; attempt++, guess = undefined) {
      const stored = guess ? guess.stored : await this.object(key);
      if (writesOf(stored).includes(write)) return changed;
      let current: ReturnType<typeof this.parse>;
      // Only a write checks the guess, so a refusal or a decision to do nothing needs the real document.
      try {
        current = this.parse(stored);
        changed = await change(current?.value);
      } catch (error) {
        if (guess) continue;
        throw error;
      }
      if (isSameJson(changed, current?.value)) {
        if (guess) continue;
        return changed;
      }
      try {
        const json = changed && (withUnknownFields(current?.json, current?.value, changed) as Value);
        this.memory.note(this.kind.name(key), await this.write(key, stored, json, write));
        return changed;
      } catch (error) {
        // A create that gets 404 lacks the namespace, which another try does not bring.
        const raced = hasStatus(error, 409) || (stored !== undefined && hasStatus(error, 404));
        if (!raced || attempt === MOST_ATTEMPTS) throw error;
      }
    }
  }

  private async write(
    key: string,
    stored: KubeObject | undefined,
    value: Value | undefined,
    write: string,
  ): Promise<KubeObject | undefined> {
    if (value === undefined) {
      const { uid = "", resourceVersion } = stored?.metadata ?? {};
      await this.cluster.delete(this.ref(key), { uid, resourceVersion });
      return undefined;
    }
    const content = this.kind.encode(value);
    const texts = Object.entries({ ...content.data, format: String(FORMAT) });
    const encoded = (text: string): string =>
      this.kind.kind === "Secret" ? Buffer.from(text).toString("base64") : text;
    const writes = [write, ...writesOf(stored)].slice(0, WRITES_KEPT).join(" ");
    const object = {
      ...stored,
      ...this.type,
      metadata: {
        ...stored?.metadata,
        namespace: this.namespace,
        name: this.kind.name(key),
        labels: merged(stored?.metadata.labels, { ...content.labels, [labelKeys.holds]: this.kind.holds }),
        annotations: merged(stored?.metadata.annotations, { ...content.annotations, [WRITES]: writes }),
      },
      data: merged(stored?.data, Object.fromEntries(texts.map(([name, text]) => [name, text && encoded(text)]))),
      ...(content.binaryData && { binaryData: merged(stored?.binaryData, content.binaryData) }),
    };
    return stored ? this.cluster.update(object) : this.cluster.create(object);
  }

  private parse(stored: KubeObject | undefined): { value: Value; json: unknown } | undefined {
    try {
      return stored && parseDocument(this.kind, stored);
    } catch (error) {
      if (!this.kind.repair && isOffshootError(error) && error.code === "damaged-record") return undefined;
      throw error;
    }
  }

  private ref(key: string): ObjectRef {
    return { ...this.type, namespace: this.namespace, name: this.kind.name(key) };
  }
}

/** The only document of its kind. It reads as `empty` until it is first written. */
export class SingleDocument<Value> {
  constructor(
    readonly documents: Documents<Value>,
    private readonly empty: Value,
  ) {}

  async read(): Promise<Value> {
    return (await this.documents.read("")) ?? this.empty;
  }

  async update(change: (value: Value) => Value | Promise<Value>): Promise<Value> {
    const updated = await this.documents.update("", async (value) => {
      const changed = await change(value ?? this.empty);
      return !value && isSameJson(changed, this.empty) ? undefined : changed;
    });
    return updated ?? this.empty;
  }
}
