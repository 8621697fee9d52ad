import { groupKind, keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { requestedByAll } from "@/lib/kube/requests";
import { NO_RESOURCES } from "@/lib/model/amounts";
import type { EnvironmentState } from "@/lib/model/environment";
import type { OffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import { problem, type Problem } from "@/lib/model/problem";
import type { Resources } from "@/lib/model/resources";
import { lastChangeOf } from "@/lib/model/writing";
import { assess } from "@/lib/rollout/assess";
import type { Assessment } from "@/lib/rollout/assessment";
import { withChecks } from "@/lib/rollout/checks";
import type { Fact } from "@/lib/rollout/lookup";
import { timeline } from "@/lib/rollout/event";
import { trim } from "@/lib/rollout/trim";
import type { Redactor } from "@/lib/stack/redactor";
import type { RecordHead } from "@/lib/store/record";
import { mayHaveSecrets } from "@/lib/store/secret-parameters";
import { POD, REPLICA_SET, type WatchedKind } from "./kind-informers";
import { runLookup } from "./lookups";
import { namespacesOf } from "./object-cache";
import { ReadCache, ReadRound, type ReadOptions } from "./read-cache";
import type { Sources } from "./sources";
import { attemptOf, isRollingOut, stateOf, writingOperation, type Observation } from "./status";

interface Circumstances extends ReadOptions {
  /** The environment has a subscriber: an open page, or an operation that follows it. */
  watched: boolean;
  connected: boolean;
}

const LEASE_CHECK_MS = 3000;
const MAX_FACTS = 200;

function needsOf({ intent, rollout }: RecordHead, namespaces: string[]): WatchedKind[] {
  if (intent === "deleted") return [];
  const made = namespaces.flatMap((namespace) =>
    [POD, REPLICA_SET].map(({ apiVersion, kind }) => ({ apiVersion, kind, namespace })),
  );
  const tracked = rollout.tracked.map(({ apiVersion, kind, namespace }) => ({ apiVersion, kind, namespace }));
  return [...new Map([...made, ...tracked].map((need) => [`${groupKind(need)}/${need.namespace}`, need])).values()];
}

function rolloutKeyOf({ id, rollout }: RecordHead): string {
  return [id, rollout.startedAt, ...rollout.tracked.flatMap(({ uid, generation }) => [uid, generation])].join();
}

function secretsKeyOf({ id, revision, outcomes }: RecordHead): string {
  return [id, revision, ...Object.keys(outcomes)].join();
}

function cannotRead(what: string, error: OffshootError, object?: string): Problem {
  return problem({ code: error.code, object, message: `${what} cannot be read. ${error.message}`, fix: error.fix });
}

/** One environment in the index. It collects the inputs of `stateOf`, from the watches and by single reads. */
export class IndexEntry {
  /** No list or read that could change the state is still outstanding. */
  settled = false;
  /** The secret parameters to hide are still being read, so the state has no text yet and is not published. */
  awaitsRedactor = false;
  assessment: Assessment | undefined;
  /** Held only while the environment has a subscriber or is not ready. */
  objects: KubeObject[] = [];
  hasObjects = false;
  requested: Resources = NO_RESOURCES;
  /** Why its pods are unknown. */
  podsError: OffshootError | undefined;
  /** The newest operation says that it is writing, and nobody holds its Lease. */
  interrupted = false;
  private observed: Pick<Observation, "unreadable" | "redactor"> = {};
  private needs: WatchedKind[] = [];
  private eventNamespaces: string[] = [];
  private claimNamespaces: string[] = [];
  private facts: ReadCache<Fact> | undefined;
  private readonly strays = new ReadCache<KubeObject | null>();
  private readonly interruptions = new ReadCache<boolean>();
  private readonly redactors = new ReadCache<Redactor>();

  constructor(
    public head: RecordHead,
    private readonly sources: Sources,
  ) {
    this.update(head);
  }

  update(head: RecordHead): void {
    if (rolloutKeyOf(head) !== rolloutKeyOf(this.head)) {
      // Only the pods carry over. The rest of the assessment was about the previous rollout.
      const pods = head.id === this.head.id ? this.assessment?.pods : undefined;
      const nothing = { workloads: [], problems: [], warnings: [], lookups: [], nudges: [], finishedJobs: [] };
      this.assessment = pods && { ...nothing, state: "deploying", pods };
      this.facts = undefined;
      this.observed.unreadable = undefined;
      this.strays.keepOnly([]);
    }
    if (attemptOf(head) !== attemptOf(this.head)) this.interrupted = false;
    if (secretsKeyOf(head) !== secretsKeyOf(this.head)) this.observed.redactor = undefined;
    this.head = head;
    this.settled = false;
    this.require(needsOf(head, namespacesOf(head)));
    this.wantClaims(this.sources.claims.namespacesFor(head));
  }

  close(): void {
    this.require([]);
    this.wantEvents([]);
    this.wantClaims([]);
    this.sources.cache.sweep(this.head.name, () => false);
  }

  /** Computes the state again, and gives the time at which it may change with no event. */
  judge(circumstances: Circumstances): number {
    const { head, sources } = this;
    const round = new ReadRound(circumstances);
    this.settled = false;
    // While the cluster is away the last state stays, so that no timeout passes on stale objects.
    if (!circumstances.connected) return Infinity;
    this.interrupted = this.isInterrupted(round);
    const writing = writingOperation(head) !== undefined;
    sources.cache.sweep(head.name, (uid) => writing || head.rollout.tracked.some((t) => t.uid === uid && !t.finished));
    const assessed = this.assess(round, circumstances.watched);

    const troubled = isRollingOut(head) && this.assessment !== undefined && this.assessment.state !== "ready";
    const attended = head.intent !== "deleted" && (circumstances.watched || troubled);
    this.wantEvents(attended ? namespacesOf(head) : []);
    this.hasObjects = attended ? this.hasObjects || assessed : head.intent === "deleted";
    if (!attended) this.objects = [];
    this.loadRedactor(round, attended);
    const informed = assessed && !round.open && !(isRollingOut(head) && this.assessment?.lookups.length);
    this.settled =
      informed && !sources.claims.isLoading() && this.eventNamespaces.every((name) => sources.events.isLoaded(name));
    return round.dueAt;
  }

  state(withTimeline: boolean): EnvironmentState {
    const { head, assessment, objects } = this;
    const entries = withTimeline ? timeline(this.eventsOf(objects), objects) : [];
    const interrupted = this.interrupted && !(this.sources.resumes && head.resumption);
    return stateOf({ ...this.observed, interrupted, head, assessment, timeline: entries });
  }

  /** Keeps the last assessment, and says false, while a watch is behind. */
  private assess(round: ReadRound, watched: boolean): boolean {
    const { head, sources } = this;
    const informers = this.needs.map((need) => ({ kind: need.kind, informer: sources.informers.informerOf(need) }));
    if (informers.some(({ informer }) => informer?.state === "behind")) return false;
    const blind = informers.filter(({ informer }) => informer?.state === "unreadable");
    const found = this.observe(round, watched, blind.length > 0);
    if (!found) return false;

    const now = round.asking.clock.now();
    const { tracked, policy } = head.rollout;
    const startedAt = Date.parse(head.rollout.startedAt);
    const ofWorkloads = assess({
      tracked: tracked.filter((object) => !found.unreadable.some((known) => known.object === objectLabel(object))),
      objects: found.objects,
      events: this.eventsOf(found.objects),
      facts: this.facts?.values() ?? new Map(),
      now,
      startedAt,
      policy,
      underWay: lastChangeOf(head)?.outcome === "running",
    });
    const assessment =
      isRollingOut(head) && head.failure.length === 0 ? withChecks(ofWorkloads, head.rollout, now) : ofWorkloads;
    this.podsError = blind.find(({ kind }) => kind === POD.kind)?.informer?.error;
    if (this.podsError) assessment.warnings.push(cannotRead("The pods", this.podsError));
    this.assessment = assessment;
    this.objects = found.objects;
    this.requested = requestedByAll(found.objects, sources.claims.storageOf(head, found.objects));
    this.observed.unreadable = found.unreadable;
    if (!isRollingOut(head)) return true;

    round.dueAt = Math.min(round.dueAt, assessment.recheckAt ?? Infinity);
    // The lookups of an unwatched failure are repeated less often as it ages.
    const pause = watched ? 200 : Math.min(Math.max((now - startedAt) / 60, 1000), 30_000);
    for (const lookup of assessment.lookups) {
      this.facts ??= new ReadCache();
      this.facts.ask(round, lookup.key, pause, () => runLookup(sources.cluster, lookup, round.asking.clock.now()));
    }
    this.facts?.keepAtMost(MAX_FACTS + assessment.lookups.length);
    return true;
  }

  /**
   * A tracked object that no watch has delivered is read by name, which tells one that is gone from one that is late,
   * has lost its labels, or is of a kind that cannot be listed.
   */
  private observe(
    round: ReadRound,
    watched: boolean,
    blind: boolean,
  ): { objects: KubeObject[]; unreadable: Problem[] } | undefined {
    const { head } = this;
    const { cache, cluster } = this.sources;
    const isWatched = (uid = ""): boolean => cache.environmentOf(uid) === head.name;
    const missing = isRollingOut(head) ? head.rollout.tracked.filter((t) => !t.finished && !isWatched(t.uid)) : [];
    this.strays.keepOnly(missing.map(({ uid }) => uid));
    const answers = missing.map((ref) => {
      const read = async (): Promise<KubeObject | null> => {
        const object = await cluster.get(ref);
        return object ? trim(object) : null;
      };
      return { ref, known: this.strays.ask(round, ref.uid, watched ? 2000 : 30_000, read) };
    });
    if (answers.some(({ known }) => !known)) return undefined;

    const strays = answers
      .flatMap(({ known }) => known?.value ?? [])
      .filter(({ metadata }) => !isWatched(metadata.uid));
    const replaced = new Set(strays.map((object) => keyOf(refOf(object))));
    const delivered = cache.of(head, strays, blind);
    return {
      objects: strays.length > 0 ? [...delivered.filter((o) => !replaced.has(keyOf(refOf(o)))), ...strays] : delivered,
      unreadable: answers.flatMap(({ ref, known }) =>
        known?.error && known.value === undefined && ref.wait !== false
          ? cannotRead(objectLabel(ref), known.error, objectLabel(ref))
          : [],
      ),
    };
  }

  private isInterrupted(round: ReadRound): boolean {
    const { name } = this.head;
    const { store } = this.sources;
    const id = attemptOf(this.head);
    this.interruptions.keepOnly(id ? [id] : []);
    if (!id) return false;
    // A process that has lost its Lease never writes again.
    if (this.interruptions.values().get(id)) return true;
    this.interruptions.ask(round, id, LEASE_CHECK_MS, async () => {
      if (await store.isLocked(name)) return false;
      // An operation stores its outcome before it releases the Lease, and the watch may be behind.
      const record = await store.read(name);
      return record !== undefined && attemptOf(record) === id;
    });
    return false;
  }

  /** Secret values are held only while there is text to hide them in. */
  private loadRedactor(round: ReadRound, attended: boolean): void {
    const { head } = this;
    const key = attended && mayHaveSecrets(head) ? secretsKeyOf(head) : undefined;
    this.redactors.keepOnly(key ? [key] : []);
    const known = key
      ? this.redactors.ask(round, key, Infinity, () => this.sources.store.revisions.redactor(head))
      : undefined;
    this.observed.redactor = known?.value;
    this.awaitsRedactor = key !== undefined && !known;
  }

  private eventsOf(objects: readonly KubeObject[]): KubeObject[] {
    return namespacesOf(this.head).flatMap((namespace) => this.sources.events.of(namespace, objects));
  }

  private require(needs: WatchedKind[]): void {
    this.sources.informers.replace(this.head.name, this.needs, needs);
    this.needs = needs;
  }

  private wantClaims(namespaces: string[]): void {
    this.sources.claims.replace(this.head.name, this.claimNamespaces, namespaces);
    this.claimNamespaces = namespaces;
  }

  private wantEvents(namespaces: string[]): void {
    this.sources.events.replace(this.head.name, this.eventNamespaces, namespaces);
    this.eventNamespaces = namespaces;
  }
}
