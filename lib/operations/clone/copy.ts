import { setTimeout as sleep } from "node:timers/promises";
import { unless } from "@/lib/kube/errors";
import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { formatResource } from "@/lib/model/amounts";
import { OffshootError, refuse } from "@/lib/model/error";
import type { Problem } from "@/lib/model/problem";
import { count, enumerate } from "@/lib/model/text";
import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import type { Draft } from "@/lib/operations/deploy/draft";
import { isPrerequisite } from "@/lib/operations/deploy/writes";
import { UnfinishedMark } from "@/lib/operations/recover/mark";
import { applyDecisions } from "@/lib/stack/apply/apply";
import { waitUntil } from "@/lib/stack/apply/wait";
import { inParallel } from "@/lib/stack/concurrency";
import { holdCopy } from "@/lib/stack/copies/write";
import { CLAIM } from "@/lib/stack/plan/claims";
import { sleepStack } from "@/lib/stack/sleep/sleep-stack";
import { isScaler } from "@/lib/stack/sleep/switch";
import type { CopyingRecord } from "@/lib/store/clone";
import { mountPathOf, startHelper } from "./helper-pods";
import type { Original } from "./original";
import { restoreSource } from "./restore";
import { transferVolume, type Mounted } from "./transfer";
import { podsMounting, type Volume, type Volumes } from "./volumes";

/** The cluster may still carry out a write whose request was aborted. */
const IN_FLIGHT_MS = 250;

export interface Copying extends Pick<Volumes, "volumes" | "writers"> {
  original: Original;
  draft: Draft;
  timeoutMs: number;
  say(detail: string): void;
}

export function throwFirst(problems: Problem[]): void {
  const [first] = problems;
  if (first) throw new OffshootError({ class: "conflict", ...first, problems });
}

/** Makes the clone's claims, and what a pod needs to be admitted and pulled. Nothing that could write to them is made. */
async function makeClaims({ cluster }: Context, { draft, volumes, timeoutMs }: Copying): Promise<UnfinishedMark> {
  const { stack } = draft.target;
  const applying = { cluster, stack, timeoutMs, applied: new Map(), onApplied: () => undefined };
  const needed = draft.decisions.filter(
    ({ ref, body, phases }) =>
      (!phases && isPrerequisite(draft, ref)) ||
      (!phases && traitsOf(ref).stage === "policy") ||
      (ref.kind === CLAIM.kind && volumes.some(({ to }) => to.claim === body)) ||
      (!phases && body.type === "kubernetes.io/dockerconfigjson"),
  );
  const problems = await applyDecisions(applying, needed);
  const mark = new UnfinishedMark(cluster, draft, applying.applied);
  await mark.set("copy");
  throwFirst(problems);
  await inParallel(draft.copies.held, (copy) => holdCopy(cluster, stack, copy));
  const templated = volumes.filter(({ fromTemplate }) => fromTemplate);
  await inParallel(templated, ({ to }) => cluster.create(to.claim).catch(unless(409)));
  return mark;
}

async function mountAll(context: Context, copying: Copying, side: "from" | "to"): Promise<Map<Volume, Mounted>> {
  const { original, volumes, timeoutMs } = copying;
  const mounted = new Map<Volume, Mounted>();
  const starts = [...new Set(volumes.map(({ pod }) => pod))].map(async (key) => {
    const group = volumes.filter(({ pod }) => pod === key);
    const spec = {
      sourceId: original.record.id,
      image: context.projects.settings.clone.image,
      claims: group.map((volume) => volume[side].claim),
      workload: group[0]?.[side].workload,
      readOnly: side === "from",
    };
    const pod = await startHelper(context.cluster, spec, timeoutMs, copying.say);
    group.forEach((volume, index) => mounted.set(volume, { pod, path: mountPathOf(index) }));
  });
  // None may still be on its way when the helpers are removed.
  await Promise.allSettled(starts);
  await Promise.all(starts);
  return mounted;
}

async function untilUnmounted({ cluster }: Context, copying: Copying, by: (pod: KubeObject) => boolean): Promise<void> {
  const claims = copying.volumes.map(({ from }) => from.claim);
  let pods: string[] = [];
  const isFree = await waitUntil(cluster, copying.timeoutMs, async () => {
    pods = (await podsMounting(cluster, claims)).filter(by).map(labelOf);
    if (pods.length > 0) copying.say(`Waiting for ${enumerate(pods, 3)} of ${copying.original.stack.name} to end`);
    return pods.length === 0;
  });
  if (!isFree)
    refuse(
      "conflict",
      "claim-in-use",
      `${enumerate(pods)} did not let go of the volumes in time.`,
      "Clone again once that has ended.",
    );
}

async function stopWriters(context: Context, { original: { stack, live }, writers }: Copying): Promise<void> {
  const keys = new Set([...writers, ...[...live.values()].filter(isScaler)].map((object) => keyOf(refOf(object))));
  const inventory = new Map([...stack.inventory].filter(([key]) => keys.has(key)));
  throwFirst((await sleepStack(context.cluster, { ...stack, inventory })).problems);
}

export function stopsWriters({ record }: Original, { writers }: Pick<Volumes, "writers">): boolean {
  return record.intent === "running" && writers.length > 0;
}

async function copyAll(
  locked: Context,
  copying: Copying,
  intend: (stopped: boolean) => Promise<unknown>,
): Promise<number> {
  const { original, volumes, say } = copying;
  say("Making the volumes");
  const mark = await makeClaims(locked, copying);
  // The clone's side comes first, so that a wrong image or storage class stops nothing.
  const targets = await mountAll(locked, copying, "to");
  // A Job that was stopped would start over, and it may need the others to end.
  await untilUnmounted(locked, copying, ({ metadata }) => metadata.ownerReferences?.[0]?.kind === "Job");
  if (stopsWriters(original, copying)) {
    say(`Stopping ${enumerate(copying.writers.map(labelOf), 3)} of ${original.stack.name}`);
    await intend(true);
    await stopWriters(locked, copying);
  }
  await untilUnmounted(locked, copying, () => true);
  const sources = await mountAll(locked, copying, "from");
  let bytes = 0;
  for (const [index, volume] of volumes.entries()) {
    const [from, to] = [sources.get(volume), targets.get(volume)] as [Mounted, Mounted];
    const doing = `Copying ${volume.from.claim.metadata.name}${volumes.length > 1 ? ` (${index + 1} of ${volumes.length})` : ""}`;
    say(doing);
    bytes += await transferVolume(locked.cluster, { label: labelOf(volume.from.claim), from, to }, (sent, total) =>
      say(`${doing}: ${formatResource("storage", sent)} of ${formatResource("storage", total)}`),
    );
  }
  await mark.clear();
  return bytes;
}

/** Copies the volumes, and leaves the source as it was, however that ends. The caller holds the source's Lease. */
export async function copyVolumes(locked: Context, copying: Copying, lost: AbortSignal): Promise<string> {
  const { original, draft, volumes } = copying;
  const { name } = original.stack;
  const to = draft.target.stack.name;
  const namespaces = new Set(
    volumes.flatMap(({ from, to }) => [from, to]).map(({ claim }) => claim.metadata.namespace ?? ""),
  );
  let intent: CopyingRecord = { to, namespaces: [...namespaces] };
  const intend = (stopped: boolean): Promise<unknown> => {
    intent = { ...intent, stopped };
    return locked.store.update(name, (record) => ({ ...record, copying: intent }));
  };
  let outcome: "done" | "failed" = "failed";
  try {
    if (volumes.length > 0) await intend(false);
    const bytes = volumes.length > 0 ? await copyAll(locked, copying, intend) : 0;
    outcome = "done";
    return volumes.length > 0
      ? `Copied ${count(volumes.length, "volume")}, ${formatResource("storage", bytes)}`
      : "No volume to copy";
  } finally {
    recordActivity(locked, original.record, { action: "clone", detail: `To ${to}`, outcome });
    const record = { ...original.record, copying: intent };
    // After a cancellation or a signal, requests need a client of their own. If this fails too, a controller does it.
    const briefly = async (): Promise<void> => {
      await sleep(IN_FLIGHT_MS);
      await restoreSource({ ...locked, cluster: locked.cluster.briefly(), store: locked.store.briefly() }, record);
    };
    if (volumes.length > 0 && !lost.aborted) await restoreSource(locked, record).catch(briefly);
  }
}
