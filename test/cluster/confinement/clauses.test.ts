import { describe, expect, onTestFinished } from "vitest";
import { actionsOf, TestEnvironment } from "@/test/support/environment";
import { kubectl } from "@/test/support/kubectl";
import { annotated, claim, configMap, deployment, object, pod, secret, service } from "@/test/support/objects";
import { askedFor, confined, Served } from "./served";

const RBAC = "rbac.authorization.k8s.io";
const role = (verbs: string[], resources: string[], apiGroups: unknown[] = [""]) =>
  object(`${RBAC}/v1`, "Role", "app", { rules: [{ apiGroups, resources, verbs }] });
const binding = (kind: string, name: string, subject: object = { kind: "ServiceAccount", name: "default" }) =>
  object(`${RBAC}/v1`, "RoleBinding", "app", { roleRef: { apiGroup: RBAC, kind, name }, subjects: [subject] });
const backend = { service: { name: "web", port: { number: 80 } } };
const http = { paths: [{ path: "/", pathType: "Prefix", backend }] };
const ingress = (host?: string, spec: object = {}) =>
  object("networking.k8s.io/v1", "Ingress", "web", { spec: { rules: [{ host, http }], ...spec } });
const labelled = (labels: object) => {
  const { metadata, spec } = pod("web");
  return deployment(
    "web",
    {},
    { replicas: 0, template: { metadata: { labels: { ...metadata.labels, ...labels } }, spec } },
  );
};
const patch = (target: object) => annotated(target, { "offshoot.dev/mode": "patch" });
const SNIPPET = "nginx.ingress.kubernetes.io/server-snippet";
const TOKEN = "kubernetes.io/service-account-token";

const cases: [string, object[], object][] = [
  ["a host elsewhere", [ingress("www.example.com")], { hosts: ["www.example.com"] }],
  ["a host that only ends like the domain", [ingress("a.preview.example.com")], { hosts: ["a.preview.example.com"] }],
  ["a wildcard over the domain", [ingress("*.review.example.com")], { hosts: ["*.review.example.com"] }],
  ["a rule with no host", [ingress()], { hosts: ["*"] }],
  ["a default backend", [ingress("${HOST}", { defaultBackend: backend })], { hosts: ["*"] }],
  [
    "a TLS host",
    [ingress("${HOST}", { tls: [{ hosts: ["${HOST}", "${ENVIRONMENT}.example.org"] }] })],
    { hosts: ["${ENVIRONMENT}.example.org"] },
  ],
  [
    "a DNS name in an annotation",
    [annotated(service("web"), { "external-dns.alpha.kubernetes.io/hostname": "${HOST}, WWW.example.com." })],
    { hosts: ["www.example.com"] },
  ],
  [
    "a snippet for the ingress controller",
    [annotated(ingress("${HOST}"), { [SNIPPET]: "#" })],
    { metadata: [SNIPPET] },
  ],
  [
    "Services that lead elsewhere or draw traffic in",
    [
      service("db", { type: "ExternalName", externalName: "db.production.svc.cluster.local" }),
      service("web", { externalIPs: ["203.0.113.7"] }),
    ],
    { external: ["db.production.svc.cluster.local", "203.0.113.7"] },
  ],
  [
    "Endpoints and EndpointSlices",
    [
      object("v1", "Endpoints", "db", { subsets: [{ addresses: [{ ip: "203.0.113.7" }], ports: [{ port: 80 }] }] }),
      object("discovery.k8s.io/v1", "EndpointSlice", "db", { addressType: "IPv4", endpoints: [] }),
    ],
    { kinds: ["Endpoints", "EndpointSlice.discovery.k8s.io"] },
  ],
  [
    "a cluster-scoped kind",
    [object(`${RBAC}/v1`, "ClusterRole", "${ENVIRONMENT}")],
    { kinds: [`ClusterRole.${RBAC}`] },
  ],
  [
    "another namespace",
    [configMap("${ENVIRONMENT}", {}, { metadata: { namespace: "kube-public" } })],
    { namespaces: ["kube-public"] },
  ],
  ["a ClusterRole's binding", [binding("ClusterRole", "view")], { clusterRoles: ["view"] }],
  ["every right", [role(["*"], ["*"], ["*"]), binding("Role", "app")], { rights: ["* *.*"] }],
  [
    "rights to relabel the namespace and to start pods",
    [
      role(["patch"], ["namespaces", "pods"], [null]),
      { ...role(["create"], ["jobs"], ["batch"]), metadata: { name: "b" } },
    ],
    { rights: ["patch namespaces", "patch pods", "create jobs.batch"] },
  ],
  ["the right to read Secrets", [role(["get"], ["pods", "secrets"])], { rights: ["get secrets"] }],
  ["a Role that is not in the manifests", [binding("Role", "deployer")], { objects: ["Role/deployer"] }],
  [
    "rights for outsiders",
    [role(["get"], ["pods"]), binding("Role", "app", { kind: "Group", name: "system:authenticated" })],
    { subjects: ["Group/system:authenticated"] },
  ],
  [
    "a token that never expires",
    [annotated(secret("token", {}, { type: TOKEN }), { "kubernetes.io/service-account.name": "default" })],
    { secretTypes: [TOKEN] },
  ],
  [
    "a volume that is picked by name",
    [claim("data", "1Gi", { volumeName: "old" })],
    { objects: ["PersistentVolume/old"] },
  ],
  ["our label in a pod template", [labelled({ "offshoot.dev/id": "0123" })], { metadata: ["offshoot.dev/id"] }],
  [
    "a selector for another environment's pods",
    [service("web", { selector: { "offshoot.dev/environment": "other" } })],
    { metadata: ["offshoot.dev/environment"] },
  ],
  [
    "an expression for every environment's pods",
    [
      object("policy/v1", "PodDisruptionBudget", "all", {
        spec: { selector: { matchExpressions: [{ key: "offshoot.dev/environment", operator: "Exists" }] } },
      }),
    ],
    { metadata: ["offshoot.dev/environment"] },
  ],
];

describe("through a server", () => {
  confined.concurrent.for(cases)(
    "%s: refused, and deployed with the entry that is named",
    async ([, source, allow], { app }) => {
      const { changes } = await app.needs(allow, source);
      expect(changes.filter(({ kind }) => kind !== "Namespace").map(({ action }) => action)).toEqual(
        source.map(() => "create"),
      );
    },
  );

  confined("what stays inside the environment needs no entry", async ({ app }) => {
    const hosts = ["${HOST}", "admin-${HOST}", "api.${HOST}", "*.${HOST}"];
    await app.deploy([
      ingress("", { rules: hosts.map((host) => ({ host, http })), tls: [{ hosts }] }),
      role(["get", "list", "watch"], ["pods", "endpoints"]),
      binding("Role", "app", { kind: "ServiceAccount", name: "default", namespace: "${NAMESPACE}" }),
      service("web", { type: "LoadBalancer", selector: { "offshoot.dev/environment": "${ENVIRONMENT}" } }),
      service("alias", { type: "ExternalName", externalName: "web.${NAMESPACE}.svc.cluster.local" }),
      object("v1", "ServiceAccount", "default", { automountServiceAccountToken: false }),
      labelled({ "offshoot.dev/environment": "other" }),
    ]);
    expect((await app.get("deployment/web")).spec.template.metadata.labels["offshoot.dev/environment"]).toBe(app.name);
  });

  confined("a request's own address does not widen the domain", async ({ app }) => {
    await app.needs({ hosts: ["www.example.com"] }, [ingress("${HOST}")], {}, { url: "https://www.example.com" });
  });

  confined("another environment's host is refused, and its holder can still deploy", async ({ app }) => {
    const holder = await new Served().configure();
    onTestFinished(async () => void (await holder.teardown("applied")));
    await holder.deploy([ingress("${HOST}")]);
    const host = `${holder.name}.review.example.com`;
    await app.needs({ hosts: [host] }, [ingress(host)]);
    expect((await holder.plan([ingress("${HOST}")])).blockers).toEqual([]);
  });

  confined("a custom kind takes an entry, and its pods are still held to the rules", async ({ app }) => {
    const group = `${app.name}.example.com`;
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const names = { kind: "Runner", plural: "runners" };
    const spec = { group, scope: "Namespaced", names, versions: [{ name: "v1", served: true, storage: true, schema }] };
    await kubectl(
      ["create", "-f", "-"],
      JSON.stringify(object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `runners.${group}`, { spec })),
    );
    onTestFinished(async () => void (await kubectl(["delete", "crd", `runners.${group}`, "--wait=false"])));
    await kubectl(["wait", "--for=condition=Established", `crd/runners.${group}`]);
    const runner = object(`${group}/v1`, "Runner", "a", { spec: { pools: [pod("a", {}, { hostPID: true })] } });
    await app.needs({ kinds: [`Runner.${group}`], podSecurity: ["hostPID"] }, [runner]);
  });
});

describe("in a shared namespace", () => {
  const theirs = configMap("theirs", { password: "not-for-the-branch" }, { metadata: { labels: { app: "old" } } });
  const mine = configMap("theirs", { password: "mine" });

  confined.for([
    ["adopted", mine, "adopt"],
    ["patched", patch(mine), "patch"],
  ] as const)("a neighbour's object is not shown or %s without its entry", async ([, manifest, action], { app }) => {
    await (await app.share()).plant(theirs);
    expect(JSON.stringify(await app.plan([manifest], { adopt: true }))).not.toContain("not-for-the-branch");
    const result = await app.needs({ objects: ["ConfigMap/theirs"] }, [manifest], { adopt: true });
    expect(actionsOf(result)).toEqual({ "ConfigMap/theirs": action });
  });

  confined("a selector adopts nothing without an entry", async ({ app }) => {
    await (await app.share()).plant(theirs);
    const options = { adoptSelector: "app=old" };
    const allow = askedFor((await app.refusal([configMap("new")], options)).problems!);
    expect(allow).toEqual({ objects: ["ConfigMap/theirs"] });
    await app.configure({ allow });
    expect(actionsOf(await app.plan([configMap("new")], options))["ConfigMap/theirs"]).toBe("delete");
  });

  confined("a match is left alone, but confirms no guess at a Secret and lends no Role", async ({ app }) => {
    await (await app.share()).plant(theirs, secret("key", { key: "guess" }), role(["*"], ["*"]));
    const emptyRole = object(`${RBAC}/v1`, "Role", "app");
    const plan = await app.plan([theirs, secret("key", { key: "guess" }), emptyRole, binding("Role", "app")]);
    expect(askedFor(plan.blockers)).toEqual({ objects: ["Secret/key", "Role/app"] });
  });

  confined("no entry reaches another environment's object", async ({ app }) => {
    const neighbour = await new TestEnvironment().share((await app.share()).namespace);
    await neighbour.deploy([theirs]);
    await app.configure({ allow: { objects: ["*"] } });
    for (const manifest of [mine, patch(mine)]) {
      const plan = await app.plan([manifest], { adopt: true });
      expect(plan.blockers).toMatchObject([{ code: "other-environment" }]);
      expect(JSON.stringify(plan)).not.toContain("not-for-the-branch");
    }
    await neighbour.teardown("applied");
  });

  confined("pods, any right and limits on everybody take an entry", async ({ app }) => {
    await app.share();
    await app.needs({ podSecurity: ["privileged"], rights: ["get pods"], kinds: ["ResourceQuota"] }, [
      deployment("web", { securityContext: { privileged: true } }, { replicas: 0 }),
      role(["get"], ["pods"]),
      object("v1", "ResourceQuota", "all", { spec: { hard: { pods: "1" } } }),
    ]);
  });
});

confined("a policy that the cluster put into an environment's own namespace is not the branch's", async ({ app }) => {
  const policy = (spec: object) =>
    object("networking.k8s.io/v1", "NetworkPolicy", "fence", { spec: { podSelector: {}, ...spec } });
  await app.deploy([configMap("settings")]);
  await app.plant(policy({}));
  await app.needs({ objects: ["NetworkPolicy/fence"] }, [policy({ ingress: [{}] })], { adopt: true });
});
