import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "vitest";
import { parse } from "yaml";
import { printPlan, printVerdict } from "@/lib/cli/print/plan";
import { styleFor } from "@/lib/cli/print/style";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { connect } from "@/lib/kube/cluster";
import type { Plan } from "@/lib/model/plan";
import { Store } from "@/lib/store/store";
import { scenario, TestEnvironment, testContext } from "@/test/support/environment";
import { kubectl, uniqueName } from "@/test/support/kubectl";
import { configMap, deployment, object, pod, service } from "@/test/support/objects";
import { kubeconfigWith } from "@/test/support/proxy";
import { confined } from "./served";

const RBAC = "rbac.authorization.k8s.io";
const plain = styleFor({}, {});
const codesOf = ({ blockers }: Plan) => blockers.map(({ code, object }) => `${code} ${object}`).sort();
const allowOf = ({ allowYaml }: Plan) => parse(allowYaml!).projects.shop.allow;

const role = (name: string, rest: object = {}) => object(`${RBAC}/v1`, "ClusterRole", name, rest);
const onHost = (name: string, namespace?: string) => ({
  ...deployment(name, {}, { template: pod(name, {}, { hostNetwork: true }) }),
  metadata: { name, namespace },
});

describe.concurrent("a plan lists all its blockers at once", () => {
  confined("and pasting its YAML clears them in one round", async ({ app, expect }) => {
    await app.configure({ allow: { external: ["db.example.com"] }, parameters: { SIZE: { required: true } } });
    const other = `${app.name}-monitoring`;
    const objects = [
      service("db", { type: "ExternalName", externalName: "db.example.com", selector: undefined }),
      object("v1", "Namespace", other),
      onHost("agent", other),
      configMap("settings", {}, { metadata: { namespace: "${NAMESPACE}" } }),
      role(app.name),
      object(`${RBAC}/v1`, "ClusterRoleBinding", app.name, {
        roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: app.name },
        subjects: [{ kind: "ServiceAccount", name: "default", namespace: other }],
      }),
    ];
    const unfilled = await app.plan(objects);
    expect(allowOf(unfilled)).toEqual({
      kinds: ["Namespace", `ClusterRole.${RBAC}`, `ClusterRoleBinding.${RBAC}`],
      namespaces: [other],
      external: ["db.example.com"],
      podSecurity: ["hostNetwork"],
      clusterRoles: ["${ENVIRONMENT}"],
      subjects: ["${ENVIRONMENT}-monitoring/ServiceAccount/default"],
    });
    expect(printPlan(unfilled, plain).join("\n")).toContain(unfilled.allowYaml!.trimEnd());

    const filled = { parameters: { SIZE: "1" } };
    expect((await app.plan(objects, {}, filled)).allowYaml).toBe(unfilled.allowYaml);
    await app.configure({ allow: allowOf(unfilled) });
    const cleared = await app.plan(objects, {}, filled);
    expect([cleared.blockers, cleared.allowYaml]).toEqual([[], undefined]);
  });

  confined(
    "with what is invalid in a refused object, and the rights that the server lacks",
    async ({ app, expect, onTestFinished }) => {
      const invalid = onHost("web");
      invalid.spec.replicas = -1;
      const objects = [invalid, role(app.name, { rulez: [] })];
      const found = [
        "invalid-object Deployment/web",
        `kind-not-allowed ClusterRole/${app.name}`,
        "pod-not-allowed Deployment/web",
        `unknown-field ClusterRole/${app.name}`,
      ];
      await app.share();
      expect(codesOf(await app.plan(objects))).toEqual(found);

      await app.kubectl("create", "serviceaccount", "limited");
      await app.kubectl(
        "create",
        "rolebinding",
        "admin",
        "--clusterrole=admin",
        `--serviceaccount=${app.namespace}:limited`,
      );
      const token = (await app.kubectl("create", "token", "limited")).trim();
      const kubeconfig = await kubeconfigWith((config) => (config.users[0].user = { token }));
      onTestFinished(kubeconfig.remove);
      const cluster = connect({ kubeconfig: kubeconfig.path });
      const limited = () => ({ ...app.context, cluster, store: new Store(cluster, app.namespace) });
      const lacking = `missing-right ClusterRole/${app.name}`;
      expect(codesOf(await planDeploy(limited(), app.request(objects)))).toEqual([...found, lacking].sort());
      await app.configure({ allow: { kinds: ["ClusterRole"] } });
      expect(codesOf(await planDeploy(limited(), app.request(objects)))).toEqual([found[0], lacking, found[2]]);
    },
  );

  confined("with every address of its Kustomizations and charts", async ({ app, expect }) => {
    const dependency = (name: string) => ({ name, version: "1.0.0", repository: `https://${name}.example.test` });
    const chart = (name: string, ...dependencies: object[]) => ({
      apiVersion: "v2",
      name,
      version: "1.0.0",
      dependencies,
    });
    const files = {
      "overlay/kustomization.yaml": { resources: ["https://example.test/a.yaml?token=t", "../base"] },
      "base/kustomization.yaml": { resources: ["https://example.test/b/repo.git//deploy?ref=v1"] },
      "chart/Chart.yaml": chart("app", dependency("db"), dependency("cache"), { name: "inner", version: "1.0.0" }),
      "chart/charts/inner/Chart.yaml": chart("inner", dependency("queue")),
    };
    for (const [path, value] of Object.entries(files)) {
      mkdirSync(dirname(join(app.source, path)), { recursive: true });
      writeFileSync(join(app.source, path), JSON.stringify(value));
    }
    await app.configure({ manifests: ["overlay", "chart"] });
    const plan = await planDeploy(app.context, { name: app.name, project: "shop" });
    expect(allowOf(plan).addresses.sort()).toEqual([
      "https://cache.example.test",
      "https://db.example.test",
      "https://example.test/a.yaml",
      "https://example.test/b/repo.git",
      "https://queue.example.test",
    ]);
    expect(plan.blockers).toHaveLength(5);
  });

  scenario("as flags too, without a project", async ({ app, expect }) => {
    const plan = await app.plan([role(app.name), configMap("a", {}, { metadata: { namespace: "kube-public" } })]);
    expect(plan.allowYaml).toContain(`--allow-kind ClusterRole.${RBAC} --allow-namespace kube-public`);
  });
});

test("the first plan on a cluster says what it created, and the next creates nothing", async (context) => {
  const { expect } = context;
  const control = uniqueName("control");
  context.onTestFinished(async () => void (await kubectl(["delete", "namespace", control, "--wait=false"])));
  const app = new TestEnvironment(testContext({ store: new Store(connect(), control) }));
  const first = await app.plan([configMap("a")]);
  expect(printVerdict(first, plain).join(" ")).toContain(`Namespace/${control} and Secret/offshoot-keys in ${control}`);
  expect(await app.plan([configMap("a")])).toEqual({ ...first, created: undefined });
});
