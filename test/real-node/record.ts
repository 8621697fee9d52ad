// Records what the real node reports for each case, for the unit tests of the rollout rules:
//   node test/real-node/run.mjs --record [CASE...]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { connect } from "@/lib/kube/cluster";
import { traitsOf } from "@/lib/kube/kinds";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, valueAt } from "@/lib/kube/path";
import { watch } from "@/lib/kube/watch";
import { runLookup } from "@/lib/live/lookups";
import { assess } from "@/lib/rollout/assess";
import type { Fact } from "@/lib/rollout/lookup";
import type { Tracked } from "@/lib/rollout/tracked";
import { trim } from "@/lib/rollout/trim";
import { kubectl } from "@/test/support/kubectl";
import { cases, type Case } from "./cases";

/** For these every change is kept, and not only the end. */
const replayed = ["crash-loop", "crashes-until-database-is-up", "database-without-probe", "liveness-kills"];
/** The kubelet's events come after its status. */
const LINGER_MS = 8000;
const policy = { timeoutMs: 600_000, failFast: true, waitForImageMs: 0 };
const types = {
  v1: ["Pod", "Event", "Service", "PersistentVolumeClaim"],
  "apps/v1": ["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"],
  "batch/v1": ["Job"],
};

type Change = { at: number; id: string; object?: KubeObject; fact?: Fact };

async function apply({ name, text }: Case): Promise<Tracked[]> {
  const applied = JSON.parse(
    await kubectl(["-n", name, "create", "-f", "-", "-o", "jsonpath={@},"], text).then(
      (out) => `[${out.slice(0, -1)}]`,
    ),
  );
  return applied
    .filter((object: KubeObject) => traitsOf(object).readiness)
    .map((object: KubeObject) => ({
      ...refOf(object),
      uid: object.metadata.uid,
      generation: object.metadata.generation,
      expires: valueAt(object, ["spec", "ttlSecondsAfterFinished"]) === undefined ? undefined : true,
    }));
}

const stop = new AbortController();
const cluster = connect().until(stop.signal);
const changesIn = new Map<string, Change[]>();

for (const [apiVersion, kinds] of Object.entries(types)) {
  for (const kind of kinds) {
    const note = ({ metadata }: KubeObject, object?: KubeObject) =>
      changesIn.get(metadata.namespace!)?.push({ at: Date.now(), id: metadata.uid!, object });
    void watch(cluster, { apiVersion, kind }, {}, { set: (one) => note(one, trim(one)), delete: note, listed() {} });
  }
}

const latest = (changes: Change[]) =>
  [...new Map(changes.map((change) => [change.id, change])).values()].filter(({ object, fact }) => object ?? fact);

async function record(one: Case): Promise<void> {
  const { name, namespaceLabel } = one;
  const changes: Change[] = [];
  changesIn.set(name, changes);
  await kubectl(["create", "namespace", name]);
  await kubectl(["-n", name, "wait", "--for=create", "serviceaccount/default", "--timeout=120s"]);
  if (namespaceLabel) await kubectl(["label", "namespace", name, namespaceLabel]);
  const startedAt = Date.now();
  const tracked = await apply(one);
  let endedAt = Infinity;
  for (; ; await sleep(500)) {
    const now = Date.now();
    const current = latest(changes);
    const seen = current.flatMap(({ object }) => object ?? []);
    const facts = new Map(current.flatMap(({ id, fact }) => (fact ? [[id, fact] as const] : [])));
    const [events, objects] = [
      seen.filter(({ kind }) => kind === "Event"),
      seen.filter(({ kind }) => kind !== "Event"),
    ];
    const { state, problems, lookups } = assess({ tracked, objects, events, facts, now, startedAt, policy });
    // Tests move the clock on from the last moment, which would turn a run that is about to crash into one that lasts.
    const midRun = objects.some((pod) =>
      itemsAt(pod, ["status", "containerStatuses"]).some(
        (status) => valueAt(status, ["state", "running"]) && valueAt(status, ["lastState", "terminated"]),
      ),
    );
    const ended = state === "ready" || state === "failed";
    endedAt = ended ? Math.min(endedAt, now) : Infinity;
    if (now > endedAt + LINGER_MS && lookups.length === 0 && (state === "ready" || !midRun)) {
      const lines = [{ tracked, startedAt, endedAt: now }, ...(replayed.includes(name) ? changes : current)];
      const file = join("test/unit/rollout/recordings", `${name}.jsonl`);
      writeFileSync(file, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
      console.log(
        `${name}: ${state} after ${Math.round((endedAt - startedAt) / 1000)} s`,
        ...problems.map((p) => p.message),
      );
      await kubectl(["delete", "namespace", name, "--wait=false"]);
      return;
    }
    for (const lookup of lookups) {
      const fact = await runLookup(cluster, lookup, Date.now());
      changes.push({ at: Date.now(), id: lookup.key, fact });
    }
  }
}

const wanted = process.argv.slice(2);
await pLimit(16).map(
  cases.filter(({ name }) => wanted.length === 0 || wanted.includes(name)),
  record,
);
stop.abort();
cluster.transport.close();
