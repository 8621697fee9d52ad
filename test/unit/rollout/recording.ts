import { readFileSync } from "node:fs";
import { join } from "node:path";
import { refOf } from "@/lib/kube/object";
import { assess } from "@/lib/rollout/assess";
import type { Assessment } from "@/lib/rollout/assessment";
import type { LookupResult, Fact, Lookup } from "@/lib/rollout/lookup";
import type { RolloutPolicy, Tracked } from "@/lib/rollout/tracked";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

/** The input of an assessment, which a test may change. */
export class Rollout {
  tracked: Tracked[] = [];
  objects: any[] = [];
  events: any[] = [];
  facts = new Map<string, Fact>();
  startedAt = Date.parse("2026-01-01T12:00:00Z");
  now = this.startedAt;
  policy: RolloutPolicy = { timeoutMs: 10 * MINUTE, failFast: true, waitForImageMs: 0 };
  /** What the live cluster says now. By default it says what it said when it was recorded. */
  live: (lookup: Lookup) => LookupResult | undefined = () => undefined;
  underWay = false;
  readonly recorded = new Map<string, LookupResult>();

  find(kind: string, prefix = ""): any {
    return this.objects.find((object) => object.kind === kind && object.metadata.name.startsWith(prefix));
  }

  /** A time as the cluster writes it. */
  time(offset = 0): string {
    return new Date(this.now + offset).toISOString().replace(/\.\d+/, "");
  }

  track(object: any): any {
    const uid = `${object.kind}-${object.metadata.name}`;
    object.metadata = { namespace: "shop", uid, generation: 1, creationTimestamp: this.time(), ...object.metadata };
    this.objects.push(object);
    this.tracked.push({ ...refOf(object), uid, generation: object.metadata.generation });
    return object;
  }

  addEvent(about: any, type: string, reason: string, message: string): void {
    const involvedObject = { kind: about.kind, ...about.metadata };
    const metadata = { name: `event.z${this.events.length}` };
    this.events.push({ kind: "Event", metadata, involvedObject, type, reason, message, firstTimestamp: this.time() });
  }

  later(milliseconds: number): this {
    this.now += milliseconds;
    return this;
  }

  /** The same manifests are deployed again, now. */
  redeploy(): this {
    this.startedAt = this.now;
    this.facts.clear();
    return this;
  }

  /** Answers its lookups until it has none. */
  assess(): Assessment {
    for (let round = 0; round < 5; round++) {
      const assessment = assess(this);
      if (assessment.lookups.length === 0) return assessment;
      for (const lookup of assessment.lookups) {
        const answer = this.live(lookup) ?? this.recorded.get(topicOf(lookup.key)) ?? forbidden;
        this.facts.set(lookup.key, { ...answer, ...(lookup.type === "log" && { run: lookup.run }), at: this.now });
      }
    }
    throw new Error("It never stops asking.");
  }
}

export const forbidden: LookupResult = { type: "unknown", reason: "The cluster does not let developer read it." };

/** A key's type and subject, without what only tells one asking from the next. */
const topicOf = (key: string) => key.split(" ", key.startsWith("log") ? 3 : 2).join(" ");

/** Reads what `test/real-node/record.ts` wrote. Gives the rollout after each change, and at the end. */
export function* replay(name: string): Generator<Rollout> {
  const text = readFileSync(join(import.meta.dirname, "recordings", `${name}.jsonl`), "utf8");
  const [{ tracked, startedAt, endedAt }, ...changes] = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const rollout = Object.assign(new Rollout(), { tracked, startedAt, now: startedAt });
  for (const { id, fact } of changes) if (fact) rollout.recorded.set(topicOf(id), fact);
  const seen = new Map<string, any>();
  for (const { at, id, object } of changes.filter(({ fact }) => !fact)) {
    if (object) seen.set(id, object);
    else seen.delete(id);
    rollout.now = Math.max(rollout.now, at);
    rollout.objects = [...seen.values()].filter(({ kind }) => kind !== "Event");
    rollout.events = [...seen.values()].filter(({ kind }) => kind === "Event");
    yield rollout;
  }
  // A log that was read is remembered after its pod has gone.
  for (const { id, fact } of changes) if (fact?.type === "log") rollout.facts.set(id, fact);
  rollout.now = endedAt;
  yield rollout;
}

/** A case as it ended on the real node. */
export const recorded = (name: string): Rollout => [...replay(name)].at(-1)!;

export const codes = (problems: { code: string }[]) => problems.map(({ code }) => code);
export const conditionOf = (object: any, type: string) =>
  object.status.conditions.find((one: any) => one.type === type);
