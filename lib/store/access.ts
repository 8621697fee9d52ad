import { z } from "zod";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { OffshootError } from "@/lib/model/error";
import { Token } from "@/lib/model/token";

const FORMAT = 1;
const NAME = "offshoot-access";
const SECRET = { apiVersion: "v1", kind: "Secret" };

const StoredToken = Token.extend({ sha256: z.string() });
export type StoredToken = z.infer<typeof StoredToken>;

const StoredAccess = z.object({
  /** Newest first. */
  tokens: z.array(StoredToken),
  /** Sessions that were ended before their time, and when each would have run out. */
  signedOut: z.array(z.object({ session: z.string(), until: z.number() })),
});
export type StoredAccess = z.infer<typeof StoredAccess>;

interface Place {
  cluster: Cluster;
  store: { namespace: string };
}

function decode(stored: KubeObject | undefined, namespace: string): StoredAccess {
  if (!stored) return { tokens: [], signedOut: [] };
  const where = `Secret ${namespace}/${NAME}`;
  const text = (key: string): string => Buffer.from(textAt(stored, ["data", key]) ?? "", "base64").toString();
  if (Number(text("format")) > FORMAT) {
    const fix = "Upgrade Offshoot. This version leaves it as it is.";
    const message = `${where} was written by a newer Offshoot.`;
    throw new OffshootError({ class: "conflict", code: "newer-record", message, fix });
  }
  try {
    return StoredAccess.parse(JSON.parse(text("access")));
  } catch {
    const fix = "Restore it from a backup, or delete it and make new API tokens.";
    throw new OffshootError({ class: "conflict", code: "damaged-record", message: `${where} is damaged.`, fix });
  }
}

export async function readAccess({ cluster, store: { namespace } }: Place): Promise<StoredAccess> {
  return decode(await cluster.get({ ...SECRET, namespace, name: NAME }), namespace);
}

/** Reads, changes and writes until nobody got in between. */
export async function updateAccess(
  { cluster, store: { namespace } }: Place,
  change: (access: StoredAccess) => StoredAccess,
): Promise<void> {
  const ref = { ...SECRET, namespace, name: NAME };
  for (let attempt = 1; ; attempt++) {
    const stored = await cluster.get(ref);
    const access = Buffer.from(JSON.stringify(change(decode(stored, namespace)))).toString("base64");
    const data = { format: btoa(String(FORMAT)), access };
    const metadata = { namespace, name: NAME, labels: { [labelKeys.holds]: "access" } };
    try {
      if (!stored) await cluster.create({ ...SECRET, metadata, data });
      else await cluster.patch(ref, "merge", { metadata: { resourceVersion: stored.metadata.resourceVersion }, data });
      return;
    } catch (error) {
      if (!hasStatus(error, 409) || attempt === 20) throw error;
    }
  }
}
