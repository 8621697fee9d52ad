import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { drift } from "@/lib/queries/drift";
import { status } from "@/lib/queries/status";
import { connect } from "@/lib/kube/cluster";
import { Projects } from "@/lib/config/projects";
import { Store } from "@/lib/store/store";
import { actionsOf, changeOf, scenario, testContext, TestEnvironment } from "@/test/support/environment";
import { kubectl } from "@/test/support/kubectl";
import { configMap, deployment, env, object, pod, service, statefulSet } from "@/test/support/objects";

const RBAC = "rbac.authorization.k8s.io";
const inNamespace = (namespace: string, target: any) => ({ ...target, metadata: { ...target.metadata, namespace } });
const role = (verbs: string[]) =>
  object(`${RBAC}/v1`, "Role", "reader", { rules: [{ apiGroups: [""], resources: ["pods"], verbs }] });
const binding = (namespace?: string) =>
  object(`${RBAC}/v1`, "RoleBinding", "reader", {
    roleRef: { apiGroup: RBAC, kind: "Role", name: "reader" },
    subjects: [{ kind: "ServiceAccount", name: "worker", namespace }],
  });

async function fileWith(name: string, content: object) {
  const file = join(await mkdtemp(join(tmpdir(), "offshoot-test-")), name);
  await writeFile(file, JSON.stringify(content));
  return file;
}

describe.concurrent("namespaces", () => {
  scenario("one of the manifests' own becomes the environment's, subjects included", async ({ app }) => {
    const objects = [
      object("v1", "Namespace", "shop"),
      inNamespace("shop", role(["get"])),
      inNamespace("shop", binding("shop")),
    ];
    const { warnings } = await app.deploy(objects);
    expect(warnings.map(({ code }) => code)).toContain("namespace-moved");
    expect((await app.get("rolebinding/reader")).subjects[0].namespace).toBe(app.name);
    expect(await app.get("namespace/shop")).toBeUndefined();
  });

  scenario("several are refused, unless all but one are allowed and stay as written", async ({ app }) => {
    const other = `${app.name}-other`;
    await kubectl(["create", "namespace", other]);
    const objects = [inNamespace("shop", configMap("a")), inNamespace(other, configMap("b"))];
    expect((await app.refusal(objects)).problems.map(({ code }) => code).sort()).toEqual([
      "namespace-not-allowed",
      "namespace-not-allowed",
      // There is no namespace shop, so allowing both would not be enough.
      "refused",
    ]);
    const { changes } = await app.deploy(objects, { allowNamespaces: [other] });
    expect(changes.map(({ namespace }) => namespace)).toEqual([undefined, app.name, other]);
    await app.teardown();
    expect(await kubectl(["-n", other, "get", "configmap/b", "--ignore-not-found"])).toBe("");
  });

  scenario(
    "that exist, do not exist or are another environment's are refused where that would do harm",
    async ({ app }) => {
      await app.deploy([configMap("a")]);
      const codeOf = async (other: TestEnvironment) => (await other.refusal([configMap("b")])).problems[0]!.code;
      expect(await codeOf(await new TestEnvironment().share(app.name))).toBe("other-environment");
      expect(await codeOf(await new TestEnvironment().share("no-such-namespace"))).toBe("no-such-namespace");
      expect(await codeOf(await new TestEnvironment().share("kube-system"))).toBe("namespace-not-allowed");
      expect(await codeOf(Object.assign(new TestEnvironment(), { name: "default", namespace: "default" }))).toBe(
        "namespace-exists",
      );
    },
  );
});

describe.concurrent("what a plan itself creates", () => {
  scenario("is no blocker for the objects that need it", async ({ app }) => {
    const group = `${app.name}.example.test`;
    const crd = (properties: object) =>
      object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `widgets.${group}`, {
        spec: {
          group,
          scope: "Namespaced",
          names: { kind: "Widget", plural: "widgets" },
          versions: [
            { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object", properties } } },
          ],
        },
      });
    const widget = (fields: object) => object(`${group}/v1`, "Widget", "first", fields);
    const worker = [
      object("v1", "ServiceAccount", "worker"),
      object("v1", "Pod", "worker", { spec: pod("worker", {}, { serviceAccountName: "worker" }).spec }),
    ];
    const options = { allowKinds: ["CustomResourceDefinition"] };
    const text = { type: "string" };

    const first = await app.deploy([widget({ size: "s" }), crd({ size: text }), ...worker], options);
    expect(changeOf(first, "Widget/first").consequences).toEqual([expect.stringContaining("checked at apply")]);
    await app.deploy([widget({ size: "s", colour: "red" }), crd({ size: text, colour: text })], options);
    expect((await app.get(`widgets.${group}/first`)).colour).toBe("red");
    await app.teardown();
    expect(await app.get(`crd/widgets.${group}`)).toBeDefined();
  });
});

describe.concurrent("a project", () => {
  scenario(
    "can give standing consent, and its secret parameters are hidden wherever they were filled in",
    async ({ app }) => {
      const shop = {
        source: { directory: "." },
        consent: { replace: ["Service"] },
        parameters: { TOKEN: { type: "secret" } },
      };
      app.context = testContext({
        projects: await Projects.load(await fileWith("offshoot.yaml", { projects: { shop } })),
      });
      const objects = (spec: object) => [deployment("web", env({ DSN: "db://u:${TOKEN}@db" })), service("web", spec)];
      const outputs: unknown[] = [
        await app.deploy(objects({}), {}, { project: "shop", parameters: { TOKEN: "first-token" } }),
      ];
      const second = await app.deploy(
        objects({ clusterIP: "None" }),
        {},
        { project: "shop", parameters: { TOKEN: "second-token" } },
      );
      expect(actionsOf(second)).toEqual({ "Service/web": "replace", "Deployment/web": "update" });
      expect(changeOf(second, "Deployment/web").fields).toMatchObject([
        { before: "db://u:(hidden)@db", after: "db://u:(hidden)@db", hidden: true },
      ]);
      await app.kubectl("set", "env", "deployment/web", "DSN=none");
      outputs.push(second, await app.record(), await drift(app.context, app.name));
      expect(JSON.stringify(outputs)).not.toMatch(/first-token|second-token/);
    },
  );

  scenario("keeps for a new launch only the parameters that it declares and that hold no secret", async ({ app }) => {
    const shop = { source: { directory: "." }, parameters: { DATASET: {}, DSN: {}, TOKEN: { type: "secret" } } };
    app.context = testContext({
      projects: await Projects.load(await fileWith("offshoot.yaml", { projects: { shop } })),
    });
    const parameters = { DATASET: "full", DSN: "db://u:the-token@db", TOKEN: "the-token", PASSWORD: "undeclared" };
    await app.share();
    await app.deploy([configMap("settings", { set: "${DATASET}" })], {}, { project: "shop", parameters });
    await app.teardown();
    const gone = await status(app.context, app.name);
    expect([gone.status, gone.parameters]).toEqual(["deleted", { DATASET: "full" }]);
    expect(JSON.stringify(await app.record())).not.toMatch(/the-token|undeclared/);
  });
});

describe.concurrent("an account with the admin role in one namespace", () => {
  scenario("can do everything there, when that is also the control namespace", async ({ app }) => {
    await app.share();
    await app.kubectl("create", "serviceaccount", "ci");
    await app.kubectl("create", "rolebinding", "ci", "--clusterrole=admin", `--serviceaccount=${app.namespace}:ci`);
    const config = JSON.parse(await kubectl(["config", "view", "--raw", "--minify", "--flatten", "-o", "json"]));
    config.users[0].user = { token: (await app.kubectl("create", "token", "ci")).trim() };
    const cluster = connect({ kubeconfig: await fileWith("kubeconfig", config) });
    app.context = testContext({ cluster, store: new Store(cluster, app.namespace) });

    const worker = object("v1", "ServiceAccount", "worker");
    const first = await app.deploy(
      [role(["get"]), binding(), worker, statefulSet("db"), service("db")],
      {},
      {},
      "ready",
    );
    expect(first.status).toBe("ready");
    const second = await app.deploy([role(["get", "list"]), binding(), worker, statefulSet("db", "2Gi")], {
      replace: true,
    });
    expect(actionsOf(second)).toMatchObject({
      "Service/db": "delete",
      "StatefulSet/db": "replace",
      "Role/reader": "update",
    });
    expect((await app.refusal([configMap(`offshoot-env-${app.name}`)], { adopt: true })).problems[0]!.code).toBe(
      "reserved-object",
    );
    expect((await new TestEnvironment(app.context).refusal([configMap("a")])).problems[0]!.code).toBe("missing-right");
    expect((await app.teardown()).status).toBe("deleted");
    expect(await app.kubectl("get", "statefulsets,roles,pvc", "-o", "name")).toBe("");
  });
});
