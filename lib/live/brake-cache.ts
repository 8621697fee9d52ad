import type { Cluster } from "@/lib/kube/cluster";
import type { KubeObject } from "@/lib/kube/object";
import { BRAKE, type BrakeState } from "@/lib/store/brake";
import { parseDocument } from "@/lib/store/document-kind";
import type { Store } from "@/lib/store/store";
import { Informer } from "./informer";

/** Watches the brake until the cluster's signal aborts. The function gives its state, or nothing if that is in doubt. */
export function watchBrake(cluster: Cluster, { brake: { documents } }: Store): () => BrakeState | undefined {
  let stored: KubeObject | undefined;
  const informer = new Informer<KubeObject>(cluster, documents.type, documents.scope({ key: "" }), {
    put: (object) => (stored = object),
    remove: (object) => void (stored === object && (stored = undefined)),
    changed: () => undefined,
  });
  return () => {
    if (informer.state !== "live") return undefined;
    try {
      return stored ? parseDocument(BRAKE, stored).value : { stops: {} };
    } catch {
      return undefined;
    }
  };
}
