import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { OffshootError } from "@/lib/model/error";

const FORMAT = 1;
const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };

/** As JSON has it, so without the keys that are undefined. */
export function isSameJson(one: unknown, other: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(one ?? null)), JSON.parse(JSON.stringify(other ?? null)));
}

/** JSON values of one shape, a ConfigMap each. They can be learnt again, so a damaged one reads as absent. */
export class Documents<Value> {
  constructor(
    private readonly cluster: Cluster,
    private readonly namespace: string,
    private readonly kind: { holds: string; shape: z.ZodType<Value> },
  ) {}

  async read(key: string): Promise<Value | undefined> {
    return this.decode(await this.cluster.get(refOf(this.blank(key))));
  }

  async all(): Promise<Value[]> {
    const labelSelector = `${labelKeys.holds}=${this.kind.holds}`;
    const stored = await this.cluster.list(CONFIG_MAP, { namespace: this.namespace, labelSelector });
    return stored.flatMap((object) => this.decode(object) ?? []);
  }

  /** Reads, changes and writes until nobody got in between. `change` gives `undefined` to leave no document. */
  async update(key: string, change: (value: Value | undefined) => Value | undefined): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const stored = await this.cluster.get(refOf(this.blank(key)));
      if (Number(textAt(stored, ["data", "format"])) > FORMAT) throw this.newer(key);
      const current = this.decode(stored);
      const changed = change(current);
      if (isSameJson(changed, current)) return;
      const data = { format: String(FORMAT), value: JSON.stringify(changed) };
      try {
        if (!stored) await this.cluster.create({ ...this.blank(key), data });
        else if (changed) await this.cluster.update({ ...stored, data });
        else {
          const { uid = "", resourceVersion } = stored.metadata;
          await this.cluster.delete(refOf(stored), { uid, resourceVersion });
        }
        return;
      } catch (error) {
        if (!hasStatus(error, 409) || attempt === 20) throw error;
      }
    }
  }

  private blank(key: string): KubeObject {
    const { holds } = this.kind;
    const metadata = {
      name: `offshoot-${holds}-${key}`,
      namespace: this.namespace,
      labels: { [labelKeys.holds]: holds },
    };
    return { ...CONFIG_MAP, metadata };
  }

  private decode(stored: KubeObject | undefined): Value | undefined {
    try {
      return this.kind.shape.parse(JSON.parse(textAt(stored, ["data", "value"]) ?? ""));
    } catch {
      return undefined;
    }
  }

  private newer(key: string): OffshootError {
    return new OffshootError({
      class: "conflict",
      code: "newer-record",
      message: `ConfigMap ${this.namespace}/${this.blank(key).metadata.name} was written by a newer Offshoot.`,
      fix: "Upgrade Offshoot. This version leaves it as it is.",
    });
  }
}
