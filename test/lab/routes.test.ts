import { expect, it } from "vitest";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { object } from "@/test/support/objects";
import { folder } from "@/test/unit/projects/fixtures";
import { LAB } from "./support/lab";
import { pushImage, site } from "./support/registry";
import { serveInLab } from "./support/server";

const GROUP = "gateway.networking.k8s.io";
const create = (...items: object[]) =>
  kubectl(["create", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));

it("an HTTPRoute on the project's Gateway needs no entry, gives the link, and is behind the gate's filter", async () => {
  const [namespace, control] = [uniqueName("routes"), uniqueName("offshoot")];
  await Promise.all([kubectl(["create", "namespace", namespace]), pushImage("routed", "1", "Routed")]);
  const route = (port: number) =>
    object(`${GROUP}/v1`, "HTTPRoute", "web", {
      spec: {
        parentRefs: [{ group: GROUP, kind: "Gateway", name: "review" }],
        hostnames: ["${ENVIRONMENT}.review.lab.test"],
        rules: [
          {
            matches: [{ path: { type: "PathPrefix", value: "/" } }],
            backendRefs: [{ group: "", kind: "Service", name: "web", port, weight: 1 }],
          },
        ],
      },
    });
  const objects = { ...site("routed", "1"), "ingress.json": route(80) };
  const directory = folder(
    Object.fromEntries(Object.entries(objects).map(([file, one]) => [file, JSON.stringify(one)])),
  );
  const shop = {
    source: { directory },
    namespace,
    copy: ["secret/registry"],
    gateways: [`${namespace}/review`],
    allow: { hosts: ["${ENVIRONMENT}.review.lab.test"] },
  };
  // Traefik takes a route's Middleware only from the route's own namespace.
  const routeFilters = [
    { type: "ExtensionRef", extensionRef: { group: "traefik.io", kind: "Middleware", name: "gate" } },
  ];
  const server = await serveInLab({ gate: { routeFilters }, projects: { shop } }, {}, control);
  await kubectl(["-n", namespace, "create", "secret", "tls", "lab", `--cert=${LAB}/tls.crt`, `--key=${LAB}/tls.key`]);
  const tls = { mode: "Terminate", certificateRefs: [{ group: "", kind: "Secret", name: "lab" }] };
  const listener = { name: "all", port: 443, protocol: "HTTPS", tls, allowedRoutes: { namespaces: { from: "Same" } } };
  await create(
    object(`${GROUP}/v1`, "GatewayClass", namespace, { spec: { controllerName: "traefik.io/gateway-controller" } }),
    object(`${GROUP}/v1`, "Gateway", "review", {
      metadata: { namespace },
      spec: { gatewayClassName: namespace, listeners: [listener] },
    }),
    object("traefik.io/v1alpha1", "Middleware", "gate", {
      metadata: { namespace },
      spec: { forwardAuth: { address: `http://127.0.0.1:${server.port}/gate` } },
    }),
  );

  const request = { project: "shop", branch: "main", name: namespace };
  const { url, ...launched } = await server.json("POST", "/deploys?wait=ready", request);
  expect(launched).toMatchObject({ problems: [], status: "ready", warnings: [] });
  expect(url).toBe(`https://${namespace}.review.lab.test`);
  expect((await server.json("GET", `/environments/${namespace}`)).access).toBe("team");
  const { token } = await server.json("POST", `/environments/${namespace}/shares`, {});
  const page = async (headers = {}) => (await fetch(url, { headers, redirect: "manual" })).text();
  await eventually(async () => expect(await page({ "x-offshoot-token": token })).toBe("Routed"));
  expect(await page()).not.toBe("Routed");

  const files = Object.entries({ ...objects, "ingress.json": route(81) }).map(([path, one]) => ({
    path,
    text: JSON.stringify(one),
  }));
  expect((await server.json("POST", "/plans", { ...request, files })).warnings).toMatchObject([
    { code: "missing-port" },
  ]);
  await server.json("DELETE", `/environments/${namespace}?wait=applied`);
});
