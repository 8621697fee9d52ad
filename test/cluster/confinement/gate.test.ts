import { describe, expect } from "vitest";
import { drift } from "@/lib/queries/drift";
import { status } from "@/lib/queries/status";
import { run } from "@/lib/operations/begin";
import { checkGate } from "@/lib/service/doctor/gate";
import { actionsOf, testContext } from "@/test/support/environment";
import { configMap, object, pod, service } from "@/test/support/objects";
import { confined, type Served } from "./served";

const KEY = "traefik.ingress.kubernetes.io/router.middlewares";
const gate = { ingressAnnotations: { [KEY]: "gate@file" } };
const ingress = (name = "web", annotations?: object) =>
  object("networking.k8s.io/v1", "Ingress", name, {
    metadata: { annotations },
    spec: { rules: [{ host: `${name}.\${HOST}` }] },
  });
const middlewaresOf = async (app: Served) => (await app.get("ingress/web")).metadata.annotations?.[KEY];
const accessOf = async (app: Served) => (await status(app.context, app.name)).access;

describe.concurrent("the gate", () => {
  confined("reaches an older environment with its next deploy, which is shown as open until then", async ({ app }) => {
    await app.deploy([ingress("web", { [KEY]: "strip@file" })]);
    expect(await accessOf(app)).toBeUndefined();
    await app.configure({}, { gate });
    expect(await status(app.context, app.name)).toMatchObject({ access: "open", warnings: [{ code: "not-gated" }] });
    expect((await drift(app.context, app.name)).items).toEqual([]);

    expect(actionsOf(await app.deploy([ingress("web", { [KEY]: "strip@file" })]))["Ingress/web"]).toBe("update");
    expect([await middlewaresOf(app), await accessOf(app)]).toEqual(["gate@file,strip@file", "team"]);
    await app.kubectl("annotate", "ingress/web", `${KEY}-`);
    expect((await drift(app.context, app.name)).items).toMatchObject([{ object: "Ingress/web", type: "removed" }]);
  });

  confined("stays through a rollback to before it, and through a deploy straight on the cluster", async ({ app }) => {
    await app.deploy([ingress()]);
    await app.configure({}, { gate });
    await app.deploy([ingress(), configMap("a")]);
    await run(app.context, { type: "deploy", request: { name: app.name, revision: 1 } }, "applied");
    expect([await middlewaresOf(app), await app.get("configmap/a")]).toEqual(["gate@file", undefined]);
    await run(testContext(), { type: "deploy", request: { name: app.name, revision: 2 } }, "applied");
    expect([await middlewaresOf(app), await accessOf(app)]).toEqual(["gate@file", "team"]);
  });

  confined("does not count as closed while an old Ingress is kept, or a way round it is allowed", async ({ app }) => {
    await app.deploy([ingress("old")]);
    await app.configure({}, { gate });
    await app.deploy([ingress()], { prune: false });
    expect(await accessOf(app)).toBe("open");
    await app.deploy([ingress()]);
    expect(await accessOf(app)).toBe("team");
    await app.needs({ ungated: ["Service/db"] }, [ingress(), service("db", { type: "NodePort" })]);
    expect(await accessOf(app)).toBe("open");
    await app.configure({ access: "public" });
    expect(await accessOf(app)).toBe("public");
  });

  confined("is checked by doctor against the cluster's Traefik and classes", async ({ app }) => {
    await app.share();
    const faults = async (rules: object) => {
      await app.configure({}, { gate: rules });
      const { problems } = await checkGate(app.context.cluster, "control", app.context.projects.settings.gate!);
      return problems.map(({ code }) => code);
    };
    expect(await faults(gate)).toEqual([]);
    expect(await faults({ ingressAnnotations: { [KEY]: "control-gate@kubernetescrd" } })).toEqual(["no-middleware"]);
    const authUrl = { "nginx.ingress.kubernetes.io/auth-url": "http://offshoot/gate" };
    expect(await faults({ ingressAnnotations: authUrl })).toEqual(["bad-auth-url"]);

    const { spec } = pod("traefik", { args: ["--providers.kubernetesingress"] }, { terminationGracePeriodSeconds: 0 });
    await app.plant(
      object("v1", "ServiceAccount", "default"),
      object("v1", "Pod", "traefik", { metadata: { labels: { "app.kubernetes.io/name": "traefik" } }, spec }),
      object("networking.k8s.io/v1", "IngressClass", app.name, { spec: { controller: "example.com/other" } }),
    );
    const found = await faults({ ...gate, ingressClasses: [app.name] });
    await app.kubectl("delete", "pod/traefik", `ingressclass/${app.name}`);
    expect(found).toEqual(["gate-ignored", "no-empty-services"]);
  });
});
