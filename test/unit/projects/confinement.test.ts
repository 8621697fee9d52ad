import { expect, test } from "vitest";
import { confinementOf } from "@/lib/operations/deploy/confinement";
import { Config } from "@/lib/config/project";
import { Projects } from "@/lib/config/projects";
import { confine } from "@/lib/stack/confine/confine";
import { matches } from "@/lib/stack/confine/confinement";
import type { Stack } from "@/lib/stack/stack";
import { object } from "@/test/support/objects";

const read = (keys: object) => Config.safeParse({ projects: { shop: { source: { directory: "." }, ...keys } } });

function fieldsRefused(keys: object, written: any) {
  const project = { ...read(keys).data!.projects.shop!, name: "shop" };
  const stack = { name: "one", namespace: "one", ownsNamespace: true } as Stack;
  const confinement = confinementOf(
    { served: true, projects: Projects.none() },
    { stack, project, projectName: "shop", branch: "fix/a" },
  );
  const manifest = {
    object: { ...written, metadata: { ...written.metadata, namespace: "one" } },
    file: "",
    lineOf: () => 1,
  };
  return confine([manifest], confinement).blockers.map(({ field }) => field);
}

const ingress = (host: string) => object("networking.k8s.io/v1", "Ingress", "web", { spec: { rules: [{ host }] } });

test.each([
  ["https://${ENVIRONMENT}.review.example.com:8443/app", ["a.b.review.example.com"], ["review.example.com"]],
  [
    "https://shop-${ENVIRONMENT}.example.com",
    ["shop-x.example.com", "admin-shop-x.example.com", "*.shop-one.example.com"],
    ["www.example.com", "workshop-x.example.com", "shop-x.production.example.com", "*.shop-two.example.com"],
  ],
  ["https://${BRANCH_SLUG}.example.com", ["*.fix-a.example.com"], ["*.example.com", "a.example.com.example.org"]],
  ["https://review.example.com/${ENVIRONMENT}", ["review.example.com"], ["my-review.example.com"]],
  ["https://${ENVIRONMENT}.${DOMAIN}", [], ["one.example.com"]],
  ["${ADDRESS}", [], ["one.example.com"]],
  [undefined, [], ["one.example.com"]],
])("the domain of %s", (url, inside: string[], outside: string[]) => {
  const refused = [...inside, ...outside].filter((host) => fieldsRefused({ url }, ingress(host)).length > 0);
  expect(refused).toEqual(outside);
});

test("Istio's and Traefik's hosts are held to the domain too", () => {
  const keys = {
    url: "https://${ENVIRONMENT}.review.example.com",
    allow: { kinds: ["VirtualService", "Gateway", "IngressRoute"] },
  };
  const refused = (apiVersion: string, kind: string, spec: object) =>
    fieldsRefused(keys, object(apiVersion, kind, "web", { spec }));
  const hosts = ["web", "web.one.svc.cluster.local", "One.review.example.com", "web.shop.svc.cluster.local", "*"];
  expect(refused("networking.istio.io/v1", "VirtualService", { hosts })).toEqual(["spec.hosts[3]", "spec.hosts[4]"]);
  const servers = [{ hosts: ["./one.review.example.com", "*/www.example.com"] }];
  expect(refused("networking.istio.io/v1", "Gateway", { servers })).toEqual(["spec.servers[0].hosts[1]"]);
  const own = "Host(`one.review.example.com`)";
  const routes = [
    `${own} && (Path(\`/a\`) || Path(\`/b\`))`,
    `(${own} || ${own}) && Path(\`/a\`)`,
    "Host(`www.example.com`)",
    `${own} || Path(\`/a\`)`,
    `!${own}`,
  ].map((match) => ({ match }));
  expect(refused("traefik.io/v1alpha1", "IngressRoute", { routes })).toEqual(
    [2, 3, 4].map((index) => `spec.routes[${index}].match`),
  );
});

test("a link's host is the environment's only if it has its name", () => {
  const links = {
    Mail: "https://${ENVIRONMENT}.mail.example.org",
    Graphs: "https://graphs.example.org/${ENVIRONMENT}",
  };
  expect(fieldsRefused({ links }, ingress("one.mail.example.org"))).toEqual([]);
  expect(fieldsRefused({ links }, ingress("graphs.example.org"))).toEqual(["spec.rules[0].host"]);
});

test("an allowed Gateway route keeps to the domain and to its own backends", () => {
  const keys = { url: "https://${ENVIRONMENT}.review.example.com", allow: { kinds: ["HTTPRoute"] } };
  const parentRefs = [{ name: "public", namespace: "gateways" }];
  const route = (spec: object) =>
    object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", { spec: { parentRefs, ...spec } });
  expect(fieldsRefused(keys, route({ hostnames: ["one.review.example.com"] }))).toEqual([]);
  expect(fieldsRefused(keys, route({}))).toEqual(["spec"]);
  const rules = [{ backendRefs: [{ name: "web" }, { name: "web", namespace: "production" }] }];
  const wide = route({ hostnames: ["www.example.com"], rules });
  expect(fieldsRefused(keys, wide)).toEqual(["spec.hostnames[0]", "spec.rules[0].backendRefs[1].namespace"]);
  expect(fieldsRefused({ allow: { ...keys.allow, hosts: "www.example.com", namespaces: "production" } }, wide)).toEqual(
    [],
  );
});

test("an entry for rights covers no more than it says", () => {
  const role = (verbs: string[], resources: string[], apiGroups = [""]) =>
    object("rbac.authorization.k8s.io/v1", "Role", "app", { rules: [{ verbs, resources, apiGroups }] });
  const keys = { allow: { rights: ["* jobs.batch", "get secrets"] } };
  expect(fieldsRefused(keys, role(["create", "*"], ["jobs"], ["batch"]))).toEqual([]);
  for (const wider of [role(["*"], ["secrets"]), role(["get"], ["*"]), role(["get"], ["secrets"], ["*"])]) {
    expect(fieldsRefused(keys, wider)).toEqual(["rules[0]"]);
  }
});

test("a pattern's parts may not overlap", () => {
  expect(["aba", "abba", "ab-ba"].filter((text) => matches("ab*ba", text))).toEqual(["abba", "ab-ba"]);
});

test.each([
  { podSecurity: ["priviledged"] },
  { hosts: ["https://shop.example.com"] },
  { hosts: ["${BRANCH_SLUG}.example.com"] },
  { rights: ["secrets"] },
  { objects: ["settings"] },
])("the entry %j is a fault of the file", (allow) => {
  expect(read({ allow }).error?.issues.map(({ path }) => path.slice(2, 4))).toEqual([["allow", ...Object.keys(allow)]]);
});
