import { describe, expect } from "vitest";
import { actionsOf, changeOf, scenario, TestEnvironment } from "@/test/support/environment";
import { eventually, kubectl } from "@/test/support/kubectl";
import {
  annotated,
  claim,
  configMap,
  deployment,
  env,
  object,
  secret,
  service,
  variablesOf,
  workload,
} from "@/test/support/objects";

const labelled = (target: any, labels: object) => ({ ...target, metadata: { ...target.metadata, labels } });
const patchOf = (container: object, spec = {}) =>
  annotated(
    object("apps/v1", "DaemonSet", "agent", {
      spec: { template: { spec: { containers: [{ name: "app", ...container }], ...spec } } },
    }),
    {
      "offshoot.dev/mode": "patch",
    },
  );

describe.concurrent("somebody else's object", () => {
  scenario("that matches stays unlabelled and outlives the environment", async ({ app }) => {
    await app.share();
    await app.plant(deployment("web"));
    expect(actionsOf(await app.deploy([deployment("web"), configMap("a")]))["Deployment/web"]).toBe("unchanged");
    await app.teardown();
    expect((await app.get("deployment/web")).metadata.labels).toBeUndefined();
  });

  for (const [tool, flags] of Object.entries({
    "kubectl apply": [],
    "a server-side apply": ["--server-side", "--field-manager=helm"],
  })) {
    scenario(`from ${tool} is adopted in place, and then is exactly the manifest`, async ({ app }) => {
      await app.share();
      const old = deployment("web", { ...env({ OLD: "1", KEPT: "1" }), readinessProbe: { tcpSocket: { port: 80 } } });
      await kubectl(
        ["-n", app.namespace, "apply", ...flags, "-f", "-"],
        JSON.stringify(annotated(old, { "meta.helm.sh/release-name": "shop" })),
      );
      const { uid } = (await app.get("deployment/web")).metadata;
      const next = [
        deployment(
          "web",
          { ...env({ KEPT: "2" }), readinessProbe: { httpGet: { port: 80 } } },
          { strategy: { type: "Recreate" } },
        ),
      ];

      const { plan } = await app.refusal(next);
      const change = changeOf(plan!, "Deployment/web");
      expect(change).toMatchObject({ action: "adopt", consent: "--adopt", managedBy: 'Helm release "shop"' });
      expect(change.consequences).toContain("Becomes this environment's, and teardown will delete it");
      expect(change.fields).toContainEqual({
        path: "spec.template.spec.containers[name=app].env[name=OLD]",
        before: { name: "OLD", value: "1" },
        after: null,
      });

      await app.deploy(next, { adopt: true }, { digest: plan!.digest });
      const live = await app.get("deployment/web");
      expect([live.metadata.uid, variablesOf(live)]).toEqual([uid, { KEPT: "2" }]);
      expect(Object.keys(live.metadata.annotations ?? {})).not.toContain("meta.helm.sh/release-name");
      const after = await app.plan(next);
      expect([actionsOf(after), after.warnings]).toEqual([{ "Deployment/web": "unchanged" }, []]);
    });
  }

  scenario("that is adopted outside the environment's namespace is never deleted", async ({ app }) => {
    const role = (verbs: string[]) =>
      object("rbac.authorization.k8s.io/v1", "ClusterRole", app.name, {
        rules: [{ apiGroups: [""], resources: ["pods"], verbs }],
      });
    await app.share();
    await app.plant(role(["get"]));
    const result = await app.deploy([role(["list"])], { adopt: true, allowKinds: ["ClusterRole"] });
    expect(result.changes[0]!.consequences).toEqual(["Becomes this environment's, but teardown will not delete it"]);
    await app.teardown();
    expect((await app.get(`clusterrole/${app.name}`)).metadata.labels).toBeUndefined();
  });

  scenario("of another environment cannot be adopted or patched", async ({ app }) => {
    await app.share();
    const neighbour = await new TestEnvironment().share(app.namespace);
    await neighbour.deploy([configMap("settings")]);
    for (const manifest of [
      configMap("settings"),
      annotated(configMap("settings"), { "offshoot.dev/mode": "patch" }),
    ]) {
      const { problems } = await app.refusal([manifest], { adopt: true });
      expect(problems).toMatchObject([{ code: "other-environment", message: expect.stringContaining(neighbour.name) }]);
    }
  });

  scenario("in a labelled stack is taken over with the stack, and pruned if it left the manifests", async ({ app }) => {
    await app.share();
    const stack = { "k8s.kontena.io/stack": "shop" };
    const members = [deployment("web"), service("web"), secret("old", { a: "1" }), claim("data")];
    await app.plant(...members.map((member) => labelled(member, stack)), configMap("bystander"));
    await eventually(async () => expect(await app.get("endpoints/web")).toBeDefined());

    const result = await app.deploy([deployment("web"), service("web")], {
      adoptSelector: "k8s.kontena.io/stack=shop",
    });
    expect(actionsOf(result)).toEqual({
      "Secret/old": "delete",
      "Deployment/web": "adopt",
      "Service/web": "adopt",
      "PersistentVolumeClaim/data": "keep",
    });
    expect(changeOf(result, "Secret/old").managedBy).toBe("the stack k8s.kontena.io/stack=shop");
    expect(await app.get("secret/old")).toBeUndefined();
    await app.teardown();
    expect([await app.get("pvc/data"), Boolean(await app.get("configmap/bystander"))]).toEqual([undefined, true]);
  });

  scenario("is not found by a selector that would match everything", async ({ app }) => {
    await app.share();
    expect((await app.refusal([configMap("a")], { adoptSelector: "app!=x" })).code).toBe("selector-too-wide");
  });

  scenario("that Kubernetes puts into the environment's namespace needs no consent", async ({ app }) => {
    const account = object("v1", "ServiceAccount", "default", { automountServiceAccountToken: false });
    await app.deploy([configMap("a")]);
    await eventually(async () => expect(await app.get("serviceaccount/default")).toBeDefined());
    await app.deploy([account]);
    expect((await app.get("serviceaccount/default")).automountServiceAccountToken).toBe(false);
  });
});

describe.concurrent("a patch", () => {
  scenario("puts back a field that it drops, and at teardown all that still holds its value", async ({ app }) => {
    await app.share();
    await app.plant(workload("DaemonSet", "agent", { image: "agent:1", ...env({ LEVEL: "info", MODE: "a" }) }));
    const before = (await app.get("daemonset/agent")).spec;
    const fields = { ...env({ LEVEL: "debug", MODE: "b", ADDED: "1" }), livenessProbe: { tcpSocket: { port: 80 } } };
    const extra = { imagePullSecrets: [{ name: "login" }] };
    await app.deploy([patchOf({ ...fields, image: "agent:2" }, extra)]);

    const shrunk = await app.deploy([patchOf(fields, extra)]);
    expect(changeOf(shrunk, "DaemonSet/agent").fields).toEqual([
      { path: "spec.template.spec.containers[name=app].image", before: "agent:2", after: "agent:1" },
    ]);
    expect(actionsOf(await app.plan([patchOf(fields, extra)]))).toEqual({ "DaemonSet/agent": "unchanged" });

    await app.kubectl("set", "env", "daemonset/agent", "MODE=by-hand");
    await app.teardown();
    before.template.spec.containers[0].env[1].value = "by-hand";
    expect((await app.get("daemonset/agent")).spec).toEqual(before);
  });

  scenario("shares an object with another environment's, but not a field", async ({ app }) => {
    await app.share();
    const neighbour = await new TestEnvironment().share(app.namespace);
    await app.plant(workload("DaemonSet", "agent"));
    await neighbour.deploy([patchOf(env({ THEIRS: "1" }))]);
    const { problems } = await app.refusal([patchOf(env({ THEIRS: "2" }))]);
    expect(problems).toMatchObject([{ code: "patched-by-other", message: expect.stringContaining(neighbour.name) }]);

    await app.deploy([patchOf(env({ OURS: "1" })), configMap("a")]);
    await neighbour.teardown();
    expect(variablesOf(await app.get("daemonset/agent"))).toEqual({ OURS: "1" });
    expect(actionsOf(await app.deploy([configMap("a")]))["DaemonSet/agent"]).toBe("patch");
    expect(variablesOf(await app.get("daemonset/agent"))).toEqual({});
  });

  scenario("of nothing is a blocker", async ({ app }) => {
    expect((await app.refusal([patchOf({})])).problems).toMatchObject([{ code: "nothing-to-patch" }]);
  });
});
