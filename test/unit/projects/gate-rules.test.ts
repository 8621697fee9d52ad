import { expect, test } from "vitest";
import { confinementOf } from "@/lib/operations/deploy/confinement";
import { confine } from "@/lib/stack/confine/confine";
import { withGate } from "@/lib/stack/gate/rules";
import type { Stack } from "@/lib/stack/stack";
import { deployment, object, pod, service } from "@/test/support/objects";
import { load, refusal } from "./fixtures";

const MIDDLEWARES = "traefik.ingress.kubernetes.io/router.middlewares";
const NGINX = "nginx.ingress.kubernetes.io";
const traefik = { ingressAnnotations: { [MIDDLEWARES]: "gate@file" } };
const nginx = { ingressAnnotations: { [`${NGINX}/auth-url`]: "http://offshoot/gate?host=$host" } };
const filter = { type: "ExternalAuth", externalAuth: { protocol: "HTTP", backendRef: { name: "8080", port: 80 } } };
const host = "one.review.example.com";

const settings = (gate?: object, keys: object = {}) =>
  load(
    JSON.stringify({
      gate,
      projects: { shop: { source: { directory: "." }, url: "https://${ENVIRONMENT}.review.example.com", ...keys } },
    }),
  );

const ingress = (annotations?: object, spec: object = {}) =>
  object("networking.k8s.io/v1", "Ingress", "web", { metadata: { annotations }, spec: { rules: [{ host }], ...spec } });
const route = (spec: object = {}) =>
  object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", {
    spec: { parentRefs: [{ name: "review", namespace: "infra" }], hostnames: [host], rules: [{}], ...spec },
  });

async function blockersOf(gate: object | undefined, keys: object, written: any) {
  const projects = await settings(gate, keys);
  const stack = { name: "one", namespace: "one", ownsNamespace: true } as Stack;
  const target = { stack, project: projects.require("shop"), projectName: "shop", branch: "main" };
  const placed = { ...written, metadata: { ...written.metadata, namespace: "one" } };
  const { blockers } = confine(
    [{ object: placed, file: "", lineOf: () => 1 }],
    confinementOf({ served: true, projects }, target),
  );
  return blockers.map(({ code, field }) => `${code} ${field}`);
}

test.each([
  [undefined, "gate@file"],
  [{ [MIDDLEWARES]: "" }, "gate@file"],
  [{ [MIDDLEWARES]: "strip@file, gate@file" }, "gate@file,strip@file"],
  [{ [MIDDLEWARES.replace(".m", ".M")]: "strip@file" }, "gate@file,strip@file"],
])("the gate's middleware comes first, whatever an Ingress says: %j", async (own, expected) => {
  const { gate } = (await settings(traefik)).settings;
  const gated = withGate(ingress(own), gate);
  expect(gated.metadata.annotations).toEqual({ [MIDDLEWARES]: expected });
  expect(withGate(gated, gate)).toEqual(gated);
});

test("an annotation that is no list takes the place of the branch's", async () => {
  const { gate } = (await settings(nginx)).settings;
  const gated = withGate(ingress({ [`${NGINX}/auth-url`]: "http://web/yes", team: "a" }), gate);
  expect(gated.metadata.annotations).toEqual({ ...nginx.ingressAnnotations, team: "a" });
});

test("the gate's filter comes first in every rule of an HTTPRoute, with its port as a number", async () => {
  const { gate } = (await settings({ routeFilters: [filter] })).settings;
  const own = { type: "URLRewrite", urlRewrite: { hostname: "a" } };
  const gated: any = withGate(route({ rules: [{}, { filters: [own, filter] }] }), gate);
  expect(gated.spec.rules).toEqual([{ filters: [filter] }, { filters: [filter, own] }]);
});

const at = (path: string) => ({ rules: [{ host, http: { paths: [{ path }] } }] });
const matcher = (name: string) => ingress({ "traefik.ingress.kubernetes.io/router.pathmatcher": name });

test.each<[string, object, boolean]>([
  ["a backtick in a path", ingress({}, at("/a`b")), true],
  ["one in a header's match", route({ rules: [{ matches: [{ headers: [{ name: "a", value: "`" }] }] }] }), true],
  ["an expression as the path matcher", matcher("Path || PathPrefix"), true],
  ["a regular expression", ingress({ note: "`a`" }, at("/api(/|$)(.*)")), false],
  ["a matcher's name", matcher("PathRegexp"), false],
])("what Traefik would paste into its rule cannot add another's host: %s", async (_, written, isBlocked) => {
  const found = await blockersOf(traefik, { gateways }, written);
  expect(found.filter((blocker) => blocker.startsWith("host-not-allowed"))).toHaveLength(Number(isBlocked));
});

const gateways = ["infra/review"];
const ways: [string, object, any, string?][] = [
  ["an Ingress of the gate's class", traefik, ingress({}, { ingressClassName: "traefik" })],
  [
    "one of a class that the gate lists",
    { ...traefik, ingressClasses: ["inner"] },
    ingress({}, { ingressClassName: "inner" }),
  ],
  ["one of another class", traefik, ingress({}, { ingressClassName: "nginx" }), "spec.ingressClassName"],
  ["one that names it the old way", traefik, ingress({ "kubernetes.io/ingress.class": "alb" }), "ingress.class"],
  ["one that nginx lets past", nginx, ingress({ [`${NGINX}/satisfy`]: "any" }), "satisfy"],
  ["one that caches the answer for all", nginx, ingress({ [`${NGINX}/auth-cache-key`]: "x" }), "auth-cache-key"],
  ["one with nginx's annotation behind Traefik", traefik, ingress({ [`${NGINX}/satisfy`]: "any" })],
  ["an Ingress where the gate has only filters", { routeFilters: [filter] }, ingress(), "kind"],
  ["a patch of another's Ingress", traefik, ingress({ "offshoot.dev/mode": "patch" }), "spec.rules"],
  ["an HTTPRoute that gets filters", { routeFilters: [filter] }, route()],
  ["one on a Gateway that asks the gate", { gateways }, route()],
  ["one with neither", traefik, route(), "spec.parentRefs[0]"],
  ["a ClusterIP", traefik, service("web")],
  ["a NodePort", traefik, service("web", { type: "NodePort" }), "spec.type"],
  ["a LoadBalancer", traefik, service("web", { type: "LoadBalancer" }), "spec.type"],
  ["a port on the node", traefik, deployment("web", { ports: [{ containerPort: 80, hostPort: 80 }] }), "hostPort"],
  [
    "the node's network",
    traefik,
    deployment("web", {}, { template: pod("web", {}, { hostNetwork: true }) }),
    "hostNetwork",
  ],
  ["an IngressRoute", traefik, object("traefik.io/v1alpha1", "IngressRoute", "web"), "kind"],
];

test.each(ways)(
  "%s is a blocker only if it cannot be gated and the project does not allow it",
  async (_, gate, written, field) => {
    const allow = { kinds: ["IngressRoute"], podSecurity: ["hostPort", "hostNetwork"] };
    const found = await blockersOf(gate, { allow, gateways }, written);
    expect(found).toEqual(field ? [expect.stringMatching(/^ungated-not-allowed /)] : []);
    expect(found.join()).toContain(field ?? "");
    const allowed = { allow: { ...allow, ungated: [`${written.kind}/web`] }, gateways };
    expect(await blockersOf(gate, allowed, written)).toEqual([]);
    expect(await blockersOf(gate, { allow, gateways, access: "public" }, written)).toEqual([]);
    expect(await blockersOf(undefined, { allow, gateways }, written)).toEqual([]);
  },
);

test.each([
  [{}, []],
  [{ parentRefs: [{ name: "review" }] }, ["kind-not-allowed spec.parentRefs[0]"]],
  [
    {
      parentRefs: [
        { name: "review", namespace: "infra" },
        { name: "shop", namespace: "production" },
      ],
    },
    ["kind-not-allowed spec.parentRefs[1]"],
  ],
  [
    { parentRefs: [{ name: "review", namespace: "infra", kind: "Service", group: "" }] },
    ["kind-not-allowed spec.parentRefs[0]"],
  ],
  [
    { rules: [{ backendRefs: [{ name: "api@internal", kind: "TraefikService", group: "traefik.io" }] }] },
    ["kind-not-allowed spec.rules[0].backendRefs[0]"],
  ],
  [{ hostnames: ["www.example.com"] }, ["host-not-allowed spec.hostnames[0]"]],
  [{ hostnames: [] }, ["host-not-allowed spec"]],
])(
  "an HTTPRoute needs no entry on the project's Gateway, with its own hosts and Services: %j",
  async (spec, expected) => {
    expect(await blockersOf(undefined, { gateways }, route(spec))).toEqual(expected);
  },
);

test.each([
  [undefined, { access: "team" }, "projects.shop.access needs a gate"],
  [undefined, { publicPaths: "/hooks" }, "projects.shop.publicPaths needs a gate"],
  [{ routeFilters: [] }, {}, "gate has nothing that would make"],
  [traefik, { gateways: "review" }, "a Gateway's namespace and name"],
  ...["/", "hooks", "/hooks/*", "/a/../b", "/a?b", "/a%2Fb"].map((path): [object, object, string] => [
    traefik,
    { publicPaths: [path] },
    "not a plain path",
  ]),
])("a file that would not do what it seems to is refused: %j %j", async (gate, keys, words) => {
  const { problems } = await refusal(settings(gate, keys));
  expect(problems).toMatchObject([{ message: expect.stringContaining(words) }]);
});

test("a project that claims to be private needs a gate in each of its clusters", async () => {
  const clusters = { eu: { context: "eu", gate: traefik }, us: { context: "us" } };
  const file = (cluster: string[]) =>
    load(JSON.stringify({ clusters, projects: { shop: { source: { directory: "." }, access: "team", cluster } } }));
  expect((await file(["eu"])).require("shop").access).toBe("team");
  const { problems } = await refusal(file(["eu", "us"]));
  expect(problems[0]?.message).toContain("needs a gate in the cluster us");
});
