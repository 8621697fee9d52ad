import { describe, expect } from "vitest";
import { run } from "@/lib/operations/begin";
import { planTeardown } from "@/lib/operations/teardown/teardown";
import { actionsOf, changeOf, scenario, TestEnvironment } from "@/test/support/environment";
import { eventually, kubectl } from "@/test/support/kubectl";
import { annotated, claim, configMap, deployment, object, secret, service, statefulSet } from "@/test/support/objects";

describe.concurrent("a deploy", () => {
  scenario("creates nothing while it is only planned, and changes nothing the second time", async ({ app }) => {
    const objects = [deployment("web"), service("web", { clusterIP: "" }), configMap("a")];
    const plan = await app.plan(objects);
    expect(Object.values(actionsOf(plan))).toEqual(["create", "create", "create", "create"]);
    expect(await app.get(`namespace/${app.name}`)).toBeUndefined();
    expect(await app.record()).toBeUndefined();

    const first = await app.deploy(objects, {}, { digest: plan.digest }, "ready");
    expect([first.status, first.revision]).toEqual(["ready", 1]);
    const second = await app.deploy(objects);
    expect([second.revision, Object.values(actionsOf(second))]).toEqual([1, ["unchanged", "unchanged", "unchanged"]]);
  });

  scenario("shows the field, before and after, and what follows from it", async ({ app }) => {
    const objects = (image: string) => [deployment("web", { image }, { replicas: 2 }), statefulSet("db")];
    await app.deploy(objects("web:1"));
    const plan = await app.plan(objects("web:2"));
    expect(changeOf(plan, "Deployment/web")).toMatchObject({
      fields: [{ path: "spec.template.spec.containers[name=app].image", before: "web:1", after: "web:2" }],
      consequences: ["Restarts 2 pods"],
    });
    expect(plan.summary).toEqual(["Restarts web.", "db stays up."]);
  });

  scenario("never previews a port that the real apply will not get", async ({ app }) => {
    await app.deploy([service("web")]);
    const next = [service("web", { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] })];
    const [first, second] = [await app.plan(next), await app.plan(next)];
    expect(changeOf(first, "Service/web").fields).toContainEqual({
      path: "spec.ports[port=80].nodePort",
      before: null,
      after: "(allocated at apply)",
    });
    expect(first.warnings.map(({ code }) => code)).toContain("node-port-dropped");
    expect(second.digest).toBe(first.digest);
  });

  scenario("with a digest does that plan or refuses with the new one", async ({ app }) => {
    await app.deploy([deployment("web", { image: "web:1" })]);
    const next = [deployment("web", { image: "web:2" })];
    const { digest } = await app.plan(next);
    await app.kubectl("set", "image", "deployment/web", "app=web:hotfix");
    const refusal = await app.refusal(next, {}, { digest });
    expect([refusal.code, changeOf(refusal.plan!, "Deployment/web").fields[0]!.before]).toEqual([
      "stale-plan",
      "web:hotfix",
    ]);
    await app.deploy(next, {}, { digest: refusal.plan!.digest });
  });

  scenario("reports every blocker at once, and leaves no trace", async ({ app }) => {
    const refusal = await app.refusal([
      service("web", { ports: [{ port: 70000 }] }),
      deployment("web", {}, { replica: 2 }),
      object("rbac.authorization.k8s.io/v1", "ClusterRole", app.name),
      configMap("fine"),
    ]);
    const objects = refusal.problems.map(({ object }) => object);
    expect(objects.sort()).toEqual([`ClusterRole/${app.name}`, "Deployment/web", "Service/web"]);
    expect(refusal.problems.every(({ file, line, fix }) => file === "app.yaml" && line! > 0 && fix)).toBe(true);
    expect(await app.get(`namespace/${app.name}`)).toBeUndefined();
    const left = await kubectl(["-n", app.context.store.namespace, "get", "configmaps,secrets,leases", "-o", "name"]);
    expect(left).not.toContain(app.name);
  });

  scenario("does not show an unreadable object as a deletion", async ({ app }) => {
    await app.deploy([configMap("a"), configMap("b")]);
    const plan = await app.plan(`${JSON.stringify(configMap("a"))}\n---\nkind: [unclosed`);
    expect([plan.blockers.length > 0, actionsOf(plan)["ConfigMap/b"]]).toEqual([true, undefined]);
  });

  scenario("hides Secret values, and says which keys change", async ({ app }) => {
    const outputs: unknown[] = [await app.deploy([secret("login", { password: "first-password", old: "x" })])];
    const plan = await app.plan([secret("login", { password: "second-password" })]);
    outputs.push(plan, await app.record());
    expect(changeOf(plan, "Secret/login").fields).toEqual([
      { path: "data.old", before: "(hidden)", after: null, hidden: true },
      { path: "data.password", before: "(hidden)", after: "(hidden)", hidden: true },
    ]);
    for (const value of ["first-password", "second-password"]) {
      expect(JSON.stringify(outputs)).not.toMatch(new RegExp(`${value}|${btoa(value)}`));
    }
  });

  scenario("waits for another one on the same environment", async ({ app }) => {
    const results = await Promise.all([1, 2, 3].map((n) => app.deploy([configMap(`only-${n}`)])));
    expect(results.map(({ revision }) => revision).sort()).toEqual([1, 2, 3]);
    expect((await app.kubectl("get", "configmaps", "-o", "name")).match(/only-/g)).toHaveLength(1);
  });

  scenario("takes over from a process that was killed with the Lease in hand", async ({ app }) => {
    await app.deploy([configMap("a")]);
    const lease = object("coordination.k8s.io/v1", "Lease", `offshoot-env-${app.name}`, {
      spec: { holderIdentity: "gone 1" },
    });
    await kubectl(["-n", app.context.store.namespace, "create", "-f", "-"], JSON.stringify(lease));
    const waitedFor: unknown[] = [];
    app.context = {
      ...app.context,
      report: (progress) => progress.type === "queued" && waitedFor.push(progress.holder),
    };
    expect((await app.deploy([configMap("b")])).revision).toBe(2);
    expect(waitedFor).toEqual(["gone"]);
  });
});

describe.concurrent("a prune", () => {
  scenario("leaves an object that somebody made in the place of ours, labels and all", async ({ app }) => {
    await app.deploy([configMap("a"), configMap("swapped"), configMap("gone"), configMap("old")]);
    const { labels } = (await app.get("configmap/swapped")).metadata;
    await app.kubectl("delete", "configmap", "swapped", "gone");
    await app.plant(configMap("swapped", {}, { metadata: { labels } }));
    expect(actionsOf(await app.deploy([configMap("a")]))).toEqual({
      "ConfigMap/old": "delete",
      "ConfigMap/swapped": "keep",
      "ConfigMap/a": "unchanged",
    });
    expect([await app.get("configmap/old"), Boolean(await app.get("configmap/swapped"))]).toEqual([undefined, true]);
    expect((await app.record()).inventory.map(({ name }) => name)).toEqual([app.name, "a"]);
  });

  scenario("lets go of what is annotated or has gained an owner, and keeps a claim until teardown", async ({ app }) => {
    await app.share();
    const precious = annotated(configMap("precious"), { "offshoot.dev/keep": "true" });
    await app.deploy([configMap("a"), precious, configMap("child"), claim("data")]);
    await app.plant(configMap("parent"));
    const { uid } = (await app.get("configmap/parent")).metadata;
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "parent", uid }];
    await app.kubectl(
      "patch",
      "configmap/child",
      "--type=merge",
      "-p",
      JSON.stringify({ metadata: { ownerReferences } }),
    );
    expect((await app.deploy([configMap("a")])).changes.filter(({ action }) => action === "keep")).toHaveLength(3);
    expect(await app.get("pvc/data")).toBeDefined();

    await app.teardown();
    expect(await app.get("pvc/data")).toBeUndefined();
    for (const name of ["precious", "child"])
      expect((await app.get(`configmap/${name}`)).metadata.labels).toBeUndefined();
  });

  scenario("reports an object that may not be deleted, and takes it once it may", async ({ app }) => {
    await app.deploy([configMap("a"), configMap("guarded")]);
    const api = "admissionregistration.k8s.io/v1";
    const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["DELETE"], resources: ["configmaps"] }];
    const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": app.name } };
    await app.plant(
      object(api, "ValidatingAdmissionPolicy", app.name, {
        spec: {
          matchConstraints: { resourceRules, namespaceSelector },
          validations: [{ expression: "false", message: "not today" }],
        },
      }),
      object(api, "ValidatingAdmissionPolicyBinding", app.name, {
        spec: { policyName: app.name, validationActions: ["Deny"] },
      }),
    );
    await eventually(async () => expect(actionsOf(await app.plan([configMap("a")]))["ConfigMap/guarded"]).toBe("keep"));
    const { warnings } = await app.deploy([configMap("a")]);
    expect(warnings).toMatchObject([{ code: "cannot-delete", message: expect.stringContaining("not today") }]);

    await kubectl(["delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", app.name]);
    await eventually(async () =>
      expect(actionsOf(await app.deploy([configMap("a")]))["ConfigMap/guarded"]).toBe("delete"),
    );
    expect(await app.get("configmap/guarded")).toBeUndefined();
  });

  scenario("does not happen after an apply that failed", async ({ app }) => {
    await app.deploy([configMap("old")]);
    // Only the real apply meets the quota, which this same deploy creates.
    const quota = object("v1", "ResourceQuota", "none", { spec: { hard: { services: "0" } } });
    const result = await app.attempt([quota, service("web")]);
    expect([result.status, result.problems[0]!.message]).toEqual(["failed", expect.stringContaining("exceeded quota")]);
    expect(await app.get("configmap/old")).toBeDefined();
    expect(actionsOf(await app.deploy([configMap("new")]))).toMatchObject({
      "ConfigMap/old": "delete",
      "ResourceQuota/none": "delete",
    });
  });
});

describe.concurrent("a teardown", () => {
  scenario("says what goes, ends when the namespace is gone, and frees the name", async ({ app }) => {
    await app.deploy([statefulSet("db")], {}, {}, "ready");
    const plan = await planTeardown(app.context, app.name);
    expect(plan.summary).toEqual([
      `Deletes the namespace ${app.name} and all that is in it, whoever made it.`,
      "Deletes the stored data in PersistentVolumeClaim/data-db-0.",
      "The volumes that go have 1 GiB of storage in all.",
    ]);
    expect((await app.teardown()).status).toBe("deleted");
    expect(await kubectl(["get", "namespace", app.name, "--ignore-not-found"])).toBe("");
    expect(await kubectl(["-n", app.context.store.namespace, "get", "secrets", "-o", "name"])).not.toContain(app.name);
    expect((await app.teardown()).status).toBe("deleted");
    expect((await app.deploy([configMap("a")])).revision).toBe(1);
  });

  scenario("in a shared namespace takes its own pods and claims, and nobody else's", async ({ app }) => {
    await app.share();
    const neighbour = await new TestEnvironment().share(app.namespace);
    await Promise.all([
      app.deploy([statefulSet("db")], {}, {}, "ready"),
      neighbour.deploy([statefulSet("db-0")], {}, {}, "ready"),
    ]);
    await app.teardown();
    const left = await app.kubectl("get", "statefulsets,pods,pvc", "-o", "jsonpath={.items[*].metadata.name}");
    expect(left).toBe("db-0 db-0-0 data-db-0-0");
    await neighbour.teardown("applied");
  });

  scenario("names the finalizer that holds it, and never strips it", async ({ app }) => {
    await app.deploy([configMap("held", {}, { metadata: { finalizers: ["example.test/hold"] } })]);
    await eventually(async () => {
      const result = await app.teardown("ready", "1s");
      expect([result.status, result.operation.outcome]).toEqual(["deleting", "failed"]);
      expect(result.problems[0]).toMatchObject({
        object: "ConfigMap/held",
        message: expect.stringContaining("example.test/hold"),
      });
    });
    await app.kubectl("patch", "configmap/held", "--type=merge", "-p", '{"metadata":{"finalizers":null}}');
    expect((await app.teardown()).status).toBe("deleted");
  });

  scenario("of a name that never existed is refused", async ({ app }) => {
    await expect(run(app.context, { type: "teardown", name: app.name }, "ready")).rejects.toMatchObject({
      code: "no-such-environment",
    });
  });
});
