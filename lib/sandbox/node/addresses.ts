import { refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt } from "@/lib/kube/path";
import { Controller, type NodeContext } from "./controller";

export interface Routes {
  services: Controller;
  ingresses: Controller;
}

/** Gives each LoadBalancer Service and each Ingress the loopback address. */
export async function giveAddresses(context: NodeContext): Promise<Routes> {
  async function give(object: KubeObject): Promise<undefined> {
    if (itemsAt(object, ["status", "loadBalancer", "ingress"]).length > 0) return;
    const status = { loadBalancer: { ingress: [{ ip: "127.0.0.1" }] } };
    const patch = { metadata: { resourceVersion: object.metadata.resourceVersion }, status };
    await context.cluster.patch(refOf(object), "merge", patch, { subresource: "status", manager: "simulated-node" });
  }

  const ingresses = new Controller(context, give);
  const services = new Controller(context, async (service) =>
    textAt(service, ["spec", "type"]) === "LoadBalancer" ? give(service) : undefined,
  );
  await ingresses.start({ apiVersion: "networking.k8s.io/v1", kind: "Ingress" });
  await services.start({ apiVersion: "v1", kind: "Service" });
  return { services, ingresses };
}
