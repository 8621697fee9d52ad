import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { Removable } from "@/lib/model/brake";

const Stop = z.object({
  since: z.string(),
  cause: z.string(),
  /** `version` changes with whatever would make a review of the environment out of date. */
  items: z.array(Removable.extend({ version: z.string(), approvedBy: z.string().optional() })),
});
export type Stop = z.infer<typeof Stop>;

const BrakeState = z.object({
  /** By the pass that stopped, such as `expiry`. */
  stops: z.record(z.string(), Stop),
  /** The digest of the brake that people were last told of. */
  announced: z.string().optional(),
});
export type BrakeState = z.infer<typeof BrakeState>;

const TYPE = { apiVersion: "v1", kind: "ConfigMap" };
const NAME = "offshoot-brake";

/** A damaged one is as good as none: the next pass comes to the same verdict, and only approvals are lost. */
function decode(stored: KubeObject | undefined): BrakeState {
  try {
    return BrakeState.parse(JSON.parse(textAt(stored, ["data", "brake"]) ?? ""));
  } catch {
    return { stops: {} };
  }
}

export async function readBrakeState(cluster: Cluster, namespace: string): Promise<BrakeState> {
  return decode(await cluster.get({ ...TYPE, namespace, name: NAME }));
}

/** Reads, changes and writes until nobody got in between. It writes nothing if nothing changed. */
export async function updateBrakeState(
  cluster: Cluster,
  namespace: string,
  change: (state: BrakeState) => BrakeState | Promise<BrakeState>,
): Promise<BrakeState> {
  for (;;) {
    const stored = await cluster.get({ ...TYPE, namespace, name: NAME });
    const current = decode(stored);
    const changed = await change(current);
    const data = { brake: JSON.stringify(changed) };
    if (isDeepStrictEqual(JSON.parse(data.brake), current)) return current;
    const metadata = { namespace, name: NAME, labels: { [labelKeys.holds]: "brake" } };
    const writing = stored ? cluster.update({ ...stored, data }) : cluster.create({ ...TYPE, metadata, data });
    if (await writing.catch(unless(409))) return changed;
  }
}

/** The API server's own time, to the second, from the creation time of a dry run. */
export async function clusterTime(cluster: Cluster, namespace: string): Promise<number> {
  const probe = { ...TYPE, metadata: { namespace, name: "offshoot-clock" } };
  return Date.parse((await cluster.create(probe, { dryRun: true })).metadata.creationTimestamp ?? "");
}
