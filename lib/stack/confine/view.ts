import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject, type ObjectType } from "@/lib/kube/object";
import type { ClusterView } from "@/lib/manifests/helm/lookups";
import type { ObjectRef } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { copyRef, reasonNotToCopy, sourceRef, type Copy } from "@/lib/stack/copies/copy";
import { readOne } from "@/lib/stack/plan/read-live";
import { isOffshootState, isOurs, isOwnNamespace, type Stack } from "@/lib/stack/stack";
import { allowFix, type Confinement } from "./confinement";
import { mayTouch, objectEntry } from "./objects";

/** The cluster as one environment's charts may read it. Each answer is remembered, so that all renders see the same. */
export class EnvironmentView implements ClusterView {
  private readonly answers = new Map<string, Promise<KubeObject[]>>();
  /** The entries of `allow.objects` that would have let a lookup through. */
  private readonly refused = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly stack: Stack,
    private readonly copies: readonly Copy[],
    private readonly confinement: Confinement | undefined,
  ) {}

  isOwn(live: KubeObject): boolean {
    return isOurs(this.stack, live);
  }

  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    const copy = this.copies.find((each) => keyOf(copyRef(each, this.stack)) === keyOf(ref));
    if (copy) return this.copied(copy);
    // Whether something exists beyond the environment's namespace is not told either.
    const isNear = ref.namespace === this.stack.namespace || this.stack.inventory.has(keyOf(ref));
    const isAsked = isNear || isOwnNamespace(this.stack, ref) || mayTouch(this.confinement, ref);
    const live = isAsked ? await this.read(ref) : undefined;
    if (live && this.mayRead(live)) return live;
    if (!isAsked || (live && !mayTouch(this.confinement, ref))) this.refuse(ref);
    return undefined;
  }

  /** As `get`, for Offshoot's own reads. An object that may not be read gives no warning. */
  async peek(ref: ObjectRef): Promise<KubeObject | undefined> {
    const live = await this.read(ref).catch(unless(400, 403));
    return live && this.mayRead(live) ? live : undefined;
  }

  async list(type: ObjectType, namespace?: string): Promise<KubeObject[]> {
    const { cluster, stack, confinement } = this;
    const { namespaced = false } = (await cluster.discovery.find(type)) ?? {};
    const mayNameKind = (entry: string): boolean => entry.includes(`${type.kind}/`) || entry.includes("*");
    const reachesOut = !confinement || confinement.allow.objects?.some(mayNameKind) === true;
    if (!reachesOut && namespace !== stack.namespace)
      this.refuse({ ...type, namespace: namespace ?? (namespaced ? "*" : undefined), name: "*" });
    if (!reachesOut && (!namespaced || (namespace ?? stack.namespace) !== stack.namespace)) return [];
    const options = { namespace: reachesOut ? namespace : stack.namespace };
    const items = await this.once(
      `${type.apiVersion} ${keyOf({ ...type, ...options, name: "" })}`,
      async () => (await cluster.list(type, options).catch(unless(404))) ?? [],
    );
    return items.filter((live) => this.mayRead(live));
  }

  get warnings(): Problem[] {
    const entries = [...this.refused];
    if (!this.confinement || entries.length === 0) return [];
    return [
      problem({
        code: "lookup-not-allowed",
        message: `The chart looks up ${enumerate(entries)}, beyond what is this environment's own, and finds nothing there.`,
        fix: `If the chart needs it, put it on the project's \`copy\` list, or ${allowFix(this.confinement, "objects", entries.slice(0, 20))}.`,
      }),
    ];
  }

  private mayRead(live: KubeObject): boolean {
    const { stack, confinement } = this;
    const { labels = {} } = live.metadata;
    if (isOffshootState(stack, refOf(live)) || labels[labelKeys.holds]) return false;
    if (!confinement || this.isOwn(live)) return true;
    // Under the same name and another id it is a leftover's.
    const isNoOthers =
      (labels[labelKeys.environment] ?? stack.name) === stack.name && (labels[labelKeys.id] ?? stack.id) === stack.id;
    return isNoOthers && mayTouch(confinement, refOf(live));
  }

  private refuse(ref: ObjectRef): void {
    if (this.confinement) this.refused.add(objectEntry(this.confinement, ref));
  }

  /** A copied object, as it will be once the deploy has made it. */
  private async copied(copy: Copy): Promise<KubeObject | undefined> {
    const source = await this.read(sourceRef(copy));
    if (!source || reasonNotToCopy(copy, this.stack, source)) return undefined;
    return { ...source, metadata: { name: copy.name, namespace: this.stack.namespace } };
  }

  private async read(ref: ObjectRef): Promise<KubeObject | undefined> {
    const found = await this.once(`${ref.apiVersion} ${keyOf(ref)}`, async () =>
      [(await readOne(this.cluster, this.stack, ref)) ?? []].flat(),
    );
    return found[0];
  }

  private once(key: string, ask: () => Promise<KubeObject[]>): Promise<KubeObject[]> {
    const answer = this.answers.get(key) ?? ask();
    this.answers.set(key, answer);
    return answer;
  }
}
