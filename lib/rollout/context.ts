import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import type { ObjectRef } from "@/lib/model/plan";
import type { AssessInput, Nudge } from "./assessment";
import { isAboutPodOf, readEvents, type ClusterEvent } from "./event";
import type { Fact, Lookup, LookupRequest } from "./lookup";
import { createdAt, isPod, type Pod } from "./shapes";
import type { RolloutPolicy } from "./tracked";

type FactFor<Q extends LookupRequest> = Extract<Fact, { type: Q["type"] | "unknown" }>;

function isFactFor<Q extends LookupRequest>(fact: Fact | undefined, question: Q): fact is FactFor<Q> {
  return fact?.type === question.type || fact?.type === "unknown";
}

function add<T>(groups: Map<string, T[]>, key: string, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** What the rules see during one assessment. It also notes what they ask for, and the times that they wait for. */
export class RolloutContext {
  readonly now: number;
  readonly startedAt: number;
  readonly policy: RolloutPolicy;
  readonly underWay: boolean;
  readonly pods: Pod[];
  readonly lookups = new Map<string, Lookup>();
  readonly nudges = new Map<string, Nudge>();
  recheckAt: number | undefined;
  /** A question has had no answer yet. */
  uninformed = false;

  private readonly asked = new Set<string>();
  private readonly events: ClusterEvent[];
  private readonly byKey = new Map<string, KubeObject[]>();
  private readonly byOwner = new Map<string, KubeObject[]>();
  private readonly eventsByUid = new Map<string, ClusterEvent[]>();

  constructor(private readonly input: AssessInput) {
    ({ now: this.now, startedAt: this.startedAt, policy: this.policy } = input);
    this.underWay = input.underWay ?? false;
    this.pods = input.objects.filter(isPod);
    this.events = readEvents(input.events);
    for (const event of this.events) add(this.eventsByUid, event.about.uid, event);
    for (const object of input.objects) {
      add(this.byKey, keyOf(refOf(object)), object);
      for (const { uid } of object.metadata.ownerReferences ?? []) add(this.byOwner, uid, object);
    }
  }

  /** While an object is being replaced there can be two. */
  named(ref: ObjectRef): KubeObject[] {
    return this.byKey.get(keyOf(ref)) ?? [];
  }

  ownedBy(owner: KubeObject): KubeObject[] {
    return this.byOwner.get(owner.metadata.uid ?? "") ?? [];
  }

  /** Leaves out those that are terminating. */
  podsOf(owner: KubeObject): Pod[] {
    return this.ownedBy(owner).filter((pod): pod is Pod => isPod(pod) && !pod.metadata.deletionTimestamp);
  }

  /** Oldest first. */
  eventsOf(object: KubeObject): ClusterEvent[] {
    return this.eventsByUid.get(object.metadata.uid ?? "") ?? [];
  }

  /** The events of an owner's pods since this deploy began, including pods that are gone. */
  eventsOfPods(owner: KubeObject): ClusterEvent[] {
    const from = Math.max(createdAt(owner), this.startedAt - 999);
    return this.events.filter((event) => event.last >= from && isAboutPodOf(event, owner));
  }

  /** Whether an earlier deploy made it. Its time of creation is rounded down to the second. */
  predates(object: KubeObject): boolean {
    return createdAt(object) + 1000 <= this.startedAt;
  }

  /** The end of a grace for something that has been wrong `since` then. Each deploy gets a whole one. */
  after(grace: number, since: number): number {
    return Math.max(since, this.startedAt) + grace;
  }

  /** Rules read the clock through this, so that they are run again when the answer changes. */
  reached(time: number): boolean {
    if (time <= this.now) return true;
    if (Number.isFinite(time)) this.recheckAt = Math.min(this.recheckAt ?? time, time);
    return false;
  }

  /** The last answer under `key`, if there is one. It is asked again when it is older than `maxAge` allows. */
  ask<Q extends LookupRequest>(
    key: string,
    question: Q,
    maxAge?: (fact: FactFor<Q>) => number,
  ): FactFor<Q> | undefined {
    const lookup = { ...question, key: `${question.type} ${key}` };
    const fact = this.input.facts.get(lookup.key);
    // Several pods share the key of a log. Were each to have it read again, the reads would never end.
    const first = !this.asked.has(lookup.key);
    this.asked.add(lookup.key);
    // The process that deployed may have a clock ahead of ours.
    const known = isFactFor(fact, question) && (fact.at >= this.startedAt || this.now < this.startedAt);
    if (!known) this.uninformed = true;
    const due = first && (!known || this.reached(fact.at + (maxAge?.(fact) ?? this.usualAge())));
    if (due) this.lookups.set(lookup.key, lookup);
    return known ? fact : undefined;
  }

  /** The answers whose keys start so, without asking again. */
  recall(prefix: string): Fact[] {
    return [...this.input.facts].flatMap(([key, fact]) => (key.startsWith(prefix) ? [fact] : []));
  }

  nudge(action: Nudge["action"], object: KubeObject): void {
    const uid = object.metadata.uid ?? "";
    const key = `${action} ${uid} ${this.startedAt}`;
    this.nudges.set(key, { ...refOf(object), uid, key, action });
  }

  /** An environment that has been broken for days should cost the cluster little. */
  private usualAge(): number {
    return this.now < this.startedAt + this.policy.timeoutMs ? 5000 : 60_000;
  }
}
