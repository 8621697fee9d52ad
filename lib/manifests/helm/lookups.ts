import { groupKind, keyOf, refOf, type KubeObject, type ObjectType } from "@/lib/kube/object";
import { mapAt } from "@/lib/kube/path";
import { hashOfValue } from "@/lib/manifests/generated/fields";
import type { ObjectRef } from "@/lib/model/plan";
import type { Lookups } from "./api-proxy";

/** The cluster, as far as an environment may read it. */
export interface ClusterView extends Lookups {
  isOwn(live: KubeObject): boolean;
}

export const emptyView: ClusterView = {
  get: () => Promise.resolve(undefined),
  list: () => Promise.resolve([]),
  isOwn: () => false,
};

/** Notes what a chart's lookups find. With `only`, they find no other of the environment's own objects. */
export class LookupLog implements Lookups {
  private readonly objects = new Map<string, KubeObject>();

  constructor(
    private readonly view: ClusterView,
    private readonly only?: readonly string[],
  ) {}

  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    const live = await this.view.get(ref);
    return live && this.shows(live) ? live : undefined;
  }

  async list(type: ObjectType, namespace?: string): Promise<KubeObject[]> {
    return (await this.view.list(type, namespace)).filter((live) => this.shows(live));
  }

  /** The keys of the environment's own objects that were found. */
  get own(): string[] {
    return [...this.objects].filter(([, live]) => this.view.isOwn(live)).map(([key]) => key);
  }

  /** A fingerprint of the other objects that were found, without what changes by itself. */
  get foreign(): string {
    const contents = [...this.objects]
      .filter(([, live]) => !this.view.isOwn(live))
      .map(([key, { metadata, status, ...rest }]) => key + hashOfValue(rest));
    return hashOfValue(contents.sort());
  }

  /** The values of the Secrets that were found, and each line of those that have several. */
  get secretValues(): string[] {
    return [...this.objects.values()]
      .filter((live) => groupKind(live) === "Secret")
      .flatMap((secret) => Object.values(mapAt(secret, ["data"]) ?? {}))
      .map((encoded) => Buffer.from(String(encoded), "base64").toString())
      .flatMap((text) => [text, ...text.split("\n").map((line) => line.trim())]);
  }

  private shows(live: KubeObject): boolean {
    const key = keyOf(refOf(live));
    if (this.only && this.view.isOwn(live) && !this.only.includes(key)) return false;
    this.objects.set(key, live);
    return true;
  }
}
