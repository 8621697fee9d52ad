import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { groupOf } from "@/lib/kube/object";
import { mapAt, numberAt } from "@/lib/kube/path";
import { toOffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import type { LookupResult, Fact, Lookup } from "@/lib/rollout/lookup";
import { trim } from "@/lib/rollout/trim";
import { has, pathOf } from "@/lib/stack/fields/field-set";
import { entriesOf, handFieldsOf, isOurEntry } from "@/lib/stack/fields/managers";
import { autoscaledCheck, isScaledByController, REPLICAS } from "@/lib/stack/plan/autoscaling";
import { tryAdmission } from "./admission";

const LOOKUP_MS = 15_000;
const LOG_LINES = 20;
const LINE_LENGTH = 500;

async function readKeys(cluster: Cluster, ref: ObjectRef): Promise<string[] | null> {
  const object = await cluster.get(ref);
  return object ? Object.keys({ ...mapAt(object, ["data"]), ...mapAt(object, ["binaryData"]) }) : null;
}

/** From discovery, which every account may read, unlike the CRD. */
async function hasStatus(cluster: Cluster, ref: ObjectRef): Promise<boolean> {
  const plural = (await cluster.discovery.find(ref))?.plural;
  if (!plural || !groupOf(ref.apiVersion)) return false;
  const { resources } = await cluster.request<{ resources: { name: string }[] }>({ path: `/apis/${ref.apiVersion}` });
  return resources.some(({ name }) => name === `${plural}/status`);
}

async function isStoppedByHand(cluster: Cluster, ref: ObjectRef): Promise<boolean> {
  const live = await cluster.get(ref);
  if (!live || numberAt(live, REPLICAS) !== 0 || isScaledByController(live)) return false;
  return !(await autoscaledCheck(cluster)(live));
}

/** A field that Offshoot owns too has the manifest's value, whoever else has set it. */
async function readEdits(cluster: Cluster, ref: ObjectRef): Promise<LookupResult> {
  const live = await cluster.get(ref);
  const ours = live && entriesOf(live).find(isOurEntry)?.fieldsV1;
  const edits = (live ? handFieldsOf(live) : [])
    .filter(({ member }) => !has(ours, member))
    .map(({ member, entry }) => ({ path: pathOf(member), manager: entry.manager ?? "an unknown program" }));
  return { type: "edits", edits };
}

async function readLog(cluster: Cluster, lookup: Lookup & { type: "log" }): Promise<string[]> {
  const { namespace, pod, container } = lookup;
  const path = await cluster.path({ apiVersion: "v1", kind: "Pod", namespace, name: pod }, "log");
  let silent = false;
  // The container may have restarted since its status was written, which moves its log to the other side.
  for (const previous of [lookup.previous, !lookup.previous]) {
    const query = { container, previous, tailLines: LOG_LINES, limitBytes: 256 * 1024 };
    const response = await cluster.stream({ path, query, accept: "*/*" }).catch(unless(400, 404));
    const log = response && (await text(response));
    if (log === undefined || /^(unable to retrieve container logs|failed to try resolving symlinks)/.test(log))
      continue;
    if (log.trim() === "") {
      silent = true;
      continue;
    }
    return stripVTControlCharacters(log)
      .split(/[\r\n]+/)
      .map((line) => line.replace(/(?!\t)\p{Cc}/gu, "").trimEnd())
      .filter(Boolean)
      .slice(-LOG_LINES)
      .map((line) => (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line));
  }
  return silent ? [] : lookup.otherwise;
}

async function ask(cluster: Cluster, lookup: Lookup): Promise<LookupResult> {
  switch (lookup.type) {
    case "object": {
      const object = await cluster.get(lookup.ref);
      return { type: "object", object: object ? trim(object) : null };
    }
    case "keys":
      return { type: "keys", keys: await readKeys(cluster, lookup.ref) };
    case "admission":
      return tryAdmission(cluster, lookup.ref);
    case "definition":
      return { type: "definition", hasStatus: await hasStatus(cluster, lookup.ref) };
    case "scaling":
      return { type: "scaling", stoppedByHand: await isStoppedByHand(cluster, lookup.ref) };
    case "edits":
      return readEdits(cluster, lookup.ref);
    case "events": {
      const where = { namespace: lookup.namespace, fieldSelector: `involvedObject.uid=${lookup.uid}` };
      return { type: "events", events: (await cluster.list({ apiVersion: "v1", kind: "Event" }, where)).map(trim) };
    }
    case "log":
      return { type: "log", lines: await readLog(cluster, lookup), run: lookup.run };
  }
}

/** Answers what a rollout rule asks about the live cluster. It never rejects: what cannot be read is `unknown`. */
export async function runLookup(cluster: Cluster, lookup: Lookup, now: number): Promise<Fact> {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), LOOKUP_MS);
  try {
    return { ...(await ask(cluster.until(limit.signal), lookup)), at: now };
  } catch (error) {
    const reason = limit.signal.aborted ? "The cluster did not answer in time." : toOffshootError(error).message;
    return { type: "unknown", reason, at: now };
  } finally {
    clearTimeout(timer);
  }
}
