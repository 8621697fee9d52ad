import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { textAt } from "@/lib/kube/path";
import { Environment } from "@/lib/model/environment";
import { invalid } from "@/lib/model/error";
import { jsonUnder, type DocumentKind } from "./document-kind";

/** What a server calls the cluster that holds this document. The document's UID tells one cluster from another. */
export const CLUSTER_NAME: DocumentKind<{ name: string }> = {
  kind: "ConfigMap",
  holds: "cluster",
  name: () => "offshoot-cluster",
  shape: z.object({ name: z.string() }),
  ...jsonUnder("cluster"),
};

const Launches = z.array(z.object({ name: z.string(), cluster: z.string(), at: z.number() }));
export type Launches = z.infer<typeof Launches>;

/** The names that were launched in the last minutes, and where. */
export const LAUNCHES: DocumentKind<Launches> = {
  kind: "ConfigMap",
  holds: "launches",
  name: () => "offshoot-launches",
  shape: Launches,
  ...jsonUnder("launches"),
};

const LastKnown = z.object({ seenAt: z.string(), rows: z.array(Environment) });
export type LastKnown = z.infer<typeof LastKnown>;

const KEY = "rows.json.gz";
/** A ConfigMap holds 1 MiB. */
const MOST_BYTES = { packed: 900_000, unpacked: 64 << 20 };

/** What says that a name is taken, and whose it is. */
function essentials(row: Environment, time: string): Environment {
  const { name, namespace, project, branch, managed, status, owner, ownerId, ownedByAuthor, revision } = row;
  const nothing = { commit: null, commitMessage: null, latestCommit: null, cause: null, url: null, expiresAt: null };
  const kept = { name, namespace, project, branch, managed, status, owner, ownerId, ownedByAuthor, revision };
  return { ...kept, ...nothing, labels: {}, createdAt: time, deployedAt: time };
}

/** Each keeps less of a row than the one before. No row is ever left out, since its name would then look free. */
const abridgements: (typeof essentials)[] = [
  (row) => row,
  essentials,
  (row, time) => essentials({ ...row, branch: null, owner: "", ownerId: undefined }, time),
];

function compressed({ seenAt, rows }: LastKnown): Buffer {
  for (const abridge of abridgements) {
    const json = Buffer.from(JSON.stringify({ seenAt, rows: rows.map((row) => abridge(row, seenAt)) }));
    const packed = json.length <= MOST_BYTES.unpacked && gzipSync(json);
    if (packed && packed.length <= MOST_BYTES.packed) return packed;
  }
  const message = `The names of ${rows.length} environments do not fit into a ConfigMap.`;
  throw invalid("too-large", message, "Tear some down, or narrow the `discover` rules.");
}

/** By cluster: its rows of the list, for a process that starts while it cannot be reached. */
export const LAST_KNOWN: DocumentKind<LastKnown> = {
  kind: "ConfigMap",
  holds: "last-known",
  name: (cluster) => `offshoot-last-known-${cluster}`,
  shape: LastKnown,
  encode: (known) => ({ binaryData: { [KEY]: compressed(known).toString("base64") } }),
  decode(stored) {
    const bytes = Buffer.from(textAt(stored, ["binaryData", KEY]) ?? "", "base64");
    return JSON.parse(gunzipSync(bytes, { maxOutputLength: MOST_BYTES.unpacked }).toString()) as unknown;
  },
};
