// Prints definitions of the kinds that Traefik watches, its own and Gateway API's. They take any fields and fill in no
// defaults, so a test spells those out.
const groups = {
  "traefik.io/v1alpha1":
    "IngressRoute IngressRouteTCP IngressRouteUDP Middleware MiddlewareTCP ServersTransport ServersTransportTCP TLSOption TLSStore TraefikService",
  "gateway.networking.k8s.io/v1": "GatewayClass Gateway HTTPRoute GRPCRoute TLSRoute BackendTLSPolicy ReferenceGrant",
};
const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };

const items = Object.entries(groups).flatMap(([apiVersion, kinds]) =>
  kinds.split(" ").map((kind) => {
    const [group, version] = apiVersion.split("/");
    const plural = `${kind.toLowerCase()}s`.replace(/sss$/, "sses").replace(/cys$/, "cies");
    const names = kind === "ReferenceGrant" ? [version, "v1beta1"] : [version];
    return {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved, for tests" } },
      spec: {
        group,
        scope: kind === "GatewayClass" ? "Cluster" : "Namespaced",
        names: { kind, plural },
        versions: names.map((name) => ({
          name,
          served: true,
          storage: name === version,
          subresources: { status: {} },
          schema,
        })),
      },
    };
  }),
);
console.log(JSON.stringify({ apiVersion: "v1", kind: "List", items }));
