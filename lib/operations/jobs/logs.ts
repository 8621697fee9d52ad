import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import type { Cluster } from "@/lib/kube/cluster";
import type { KubeObject } from "@/lib/kube/object";
import { containersOf } from "@/lib/kube/pod-spec";
import { POD } from "@/lib/live/kind-informers";
import { withTimeout } from "@/lib/model/waiting";
import type { Redactor } from "@/lib/stack/redactor";

const LINES = 200;
const LINE_LENGTH = 500;
const MOST_BYTES = 1 << 20;
const READ_MS = 15_000;
const CUT = "… earlier lines are left out";
/** Characters of log that one operation keeps. They are in the record, which must stay small. */
export const LOG_ROOM = 24_000;

/** A Job's tries, the oldest first. */
export async function podsOfRun(cluster: Cluster, made: KubeObject): Promise<KubeObject[]> {
  if (made.kind === POD.kind) return [made];
  const { namespace, uid } = made.metadata;
  const pods = await cluster.list(POD, { namespace, labelSelector: `batch.kubernetes.io/controller-uid=${uid}` });
  const createdAt = ({ metadata }: KubeObject): string => metadata.creationTimestamp ?? "";
  return pods.toSorted((a, b) => createdAt(a).localeCompare(createdAt(b)));
}

/** The end of a log as a record keeps it: plain text, in up to `room` characters. */
export function logTail(lines: string[], room: number): string[] {
  const plain = lines
    .slice(-LINES)
    .map((line) => stripVTControlCharacters(line).replace(/(?!\t)\p{Cc}/gu, ""))
    .map((line) => (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line));
  const first = plain.findLastIndex((line) => (room -= line.length + 3) < 0) + 1;
  return first > 0 || lines.length > LINES ? [CUT, ...plain.slice(first)] : plain;
}

async function linesOf(cluster: Cluster, pod: KubeObject, container: string, redactor: Redactor): Promise<string[]> {
  const { namespace, name } = pod.metadata;
  const path = await cluster.path({ ...POD, namespace, name }, "log");
  const query = { container, tailLines: LINES + 1, limitBytes: MOST_BYTES };
  const log = stripVTControlCharacters(await text(await cluster.stream({ path, query, accept: "*/*" })));
  return log.trim() ? redactor.text(log).trimEnd().split(/\r?\n/) : [];
}

/** The end of what a test's containers have printed, in up to `room` characters. One that never started has no lines. */
export async function readTestLog(
  unlimited: Cluster,
  made: KubeObject,
  redactor: Redactor,
  room: number,
): Promise<string[]> {
  const cluster = unlimited.until(withTimeout(READ_MS));
  const pod = (await podsOfRun(cluster, made).catch(() => [])).at(-1);
  if (!pod) return [];
  const names = containersOf(pod).map(({ name }) => name);
  const all: string[] = [];
  for (const name of names) {
    const lines = await linesOf(cluster, pod, name, redactor).catch(() => []);
    all.push(...lines.map((line) => (names.length > 1 ? `[${name}] ${line}` : line)));
  }
  return logTail(all, room);
}
