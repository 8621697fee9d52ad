import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect } from "vitest";
import { connect } from "@/lib/kube/cluster";
import { rightsChecks } from "@/lib/service/doctor/rights";
import { takenHosts } from "@/lib/stack/confine/taken-hosts";
import { confinementOf } from "@/lib/operations/deploy/confinement";
import { installKind } from "@/test/support/custom-kind";
import { scenario } from "@/test/support/environment";
import { kubectl, uniqueName } from "@/test/support/kubectl";
import { noCluster } from "@/test/support/manifests";
import { configMap, object } from "@/test/support/objects";
import { confined, type Served } from "./served";

const production = uniqueName("production");
const domain = `${production}.example.com`;
const url = `https://\${ENVIRONMENT}.${domain}`;
const ingress = (host: string, metadata: object = {}) =>
  object("networking.k8s.io/v1", "Ingress", "web", { metadata, spec: { rules: [{ host }] } });
const plant = (name: string, { metadata, ...rest }: any) =>
  kubectl(["-n", production, "create", "-f", "-"], JSON.stringify({ ...rest, metadata: { ...metadata, name } }));
const blocked = async (app: Served, host: string) => (await app.plan([ingress(host)])).blockers;

beforeAll(async () => {
  await kubectl(["create", "namespace", production]);
  await installKind("networking.istio.io", "VirtualService");
  await Promise.all([
    plant("shop", ingress(`shop.${domain}`)),
    plant("tenants", ingress(`*.tenants.${domain}`)),
    plant("staging", ingress(`staging.${domain}`, { labels: { "offshoot.dev/environment": "staging" } })),
    plant("mesh", object("networking.istio.io/v1", "VirtualService", "", { spec: { hosts: [`API.${domain}`] } })),
  ]);
});
afterAll(() => kubectl(["delete", "namespace", production, "--wait=false"]));

describe.concurrent("a host that somebody else has", () => {
  confined("is refused, whatever holds it and however it is spelt", async ({ app }) => {
    await app.configure({ url, allow: { hosts: ["*"] } });
    const holders = {
      shop: "Ingress/shop",
      api: "VirtualService/mesh",
      staging: "the environment staging",
      "acme.tenants": "Ingress/tenants",
      "*": "Ingress/shop",
    };
    for (const [label, holder] of Object.entries(holders)) {
      const blockers = await blocked(app, `${label}.${domain}`);
      expect(blockers, label).toMatchObject([{ code: "host-not-allowed", message: expect.stringContaining(holder) }]);
    }
    expect(await blocked(app, `${app.name}.tenants.${domain}`)).toEqual([]);
    expect(await blocked(app, `free.${domain}`)).toEqual([]);
  });

  confined("is refused also as the environment's own, until an entry spells it out", async ({ app }) => {
    const host = `${app.name}.review.example.com`;
    await plant(app.name, ingress(host));
    await app.needs({ hosts: [host] }, [ingress("${HOST}")]);
  });

  confined("does not stop the environment that had it first", async ({ app }) => {
    await app.deploy([ingress("${HOST}")]);
    await plant(app.name, ingress(`${app.name}.review.example.com`));
    expect(await app.plan([ingress("${HOST}")])).toMatchObject({ blockers: [], warnings: [{ code: "host-taken" }] });
  });

  confined("is not one that cert-manager answers a challenge on", async ({ app }) => {
    const labels = { "acme.cert-manager.io/http01-solver": "true" };
    await plant(app.name, ingress(`${app.name}.review.example.com`, { labels }));
    expect(await app.plan([ingress("${HOST}")])).toMatchObject({ blockers: [], warnings: [] });
  });

  scenario("is a warning straight on the cluster", async ({ app }) => {
    const { blockers, warnings } = await app.plan([ingress(`shop.${domain}`)]);
    expect([blockers, warnings]).toMatchObject([[], [{ code: "host-taken" }]]);
  });

  scenario("is not looked for by a deploy without hosts", async ({ app }) => {
    const stack = { name: app.name, id: "id", namespace: app.namespace };
    const manifests = [{ object: configMap("a"), file: "", lineOf: () => 1 }];
    expect(await takenHosts(noCluster, { stack, manifests, pruned: [] })).toEqual({ warnings: [], blockers: [] });
  });

  confined(
    "cannot be ruled out by a server that may not list, so only the environment's name passes",
    async ({ app }) => {
      await app.configure({ url });
      await kubectl(["-n", production, "create", "serviceaccount", app.name]);
      const config = JSON.parse(await kubectl(["config", "view", "--raw", "--flatten", "--minify", "-o", "json"]));
      config.users[0].user = { token: (await kubectl(["-n", production, "create", "token", app.name])).trim() };
      const kubeconfig = join(app.folder, "kubeconfig");
      await writeFile(kubeconfig, JSON.stringify(config));
      const cluster = connect({ kubeconfig });
      const projects = app.context.projects.all();
      const admits = async (name: string, label: string) => {
        const stack: any = { name, id: "id", namespace: name };
        const confinement = confinementOf(app.context, {
          stack,
          project: projects[0],
          projectName: "shop",
          branch: null,
        });
        const manifests = [{ object: ingress(`${label}.${domain}`), file: "", lineOf: () => 1 }];
        return (await takenHosts(cluster, { stack, manifests, pruned: [], confinement })).blockers.length === 0;
      };
      expect([await admits("one", "one"), await admits("one", "admin-one")]).toEqual([true, true]);
      expect([await admits("one", "shop"), await admits("one", "phone"), await admits("example", "shop")]).toEqual([
        false,
        false,
        false,
      ]);
      const checks = await Promise.all(rightsChecks(cluster, production, projects));
      cluster.transport.close();
      expect(checks.find(({ title }) => title === "Hosts")).toMatchObject({
        outcome: "warning",
        problems: [{ message: expect.stringContaining("ingresses.networking.k8s.io") }],
      });
    },
  );
});
