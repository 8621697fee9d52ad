import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import type { KubeObject } from "@/lib/kube/object";
import type { Problem } from "@/lib/model/problem";
import { decideCopies } from "@/lib/stack/copies/plan";
import type { CopyStep } from "@/lib/stack/copies/present";
import { readNamespace, type LiveNamespace } from "@/lib/stack/plan/namespace";
import { readInventory } from "@/lib/stack/plan/read-live";
import { Redactor } from "@/lib/stack/redactor";
import { wantedCopies } from "./copies";

/** After a fetch that took longer, the cluster is read again. */
const FRESH_MS = 1000;

/** What a plan needs from the cluster, whatever the manifests say. Each fails only the plan that comes to use it. */
export interface LiveReads {
  /** Absent until the first plan has come far enough to say that it made one. */
  key: Promise<string | undefined>;
  /** Knows the secrets of the stored revisions. */
  redactor: Promise<Redactor>;
  home: Promise<LiveNamespace>;
  /** The inventory's live objects, by key. */
  held: Promise<Map<string, KubeObject>>;
  copies: Promise<(CopyStep | Problem)[]>;
}

function read({ cluster, store }: Context, target: Target): LiveReads {
  const { stack, record } = target;
  const reads = {
    key: store.storedKey(),
    redactor: record ? store.revisions.redactor(record) : Promise.resolve(new Redactor([])),
    home: readNamespace(cluster, stack),
    held: readInventory(cluster, stack),
    copies: decideCopies(cluster, stack, wantedCopies(target)),
  };
  for (const answer of Object.values(reads)) answer.catch(() => undefined);
  return reads;
}

/** Starts the reads, which run while the manifests are fetched and rendered. Call the result after the render. */
export function prefetchLive(context: Context, target: Target): () => LiveReads {
  const asked = performance.now();
  const early = read(context, target);
  return () => (performance.now() - asked < FRESH_MS ? early : read(context, target));
}
