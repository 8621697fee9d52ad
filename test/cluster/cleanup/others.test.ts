import { describe, test } from "vitest";
import { environmentSlug } from "@/lib/unmanaged/remotes";
import { connect } from "@/lib/kube/cluster";
import { directOffshoot } from "@/lib/service/offshoot";
import { Store } from "@/lib/store/store";
import { settings } from "@/test/cluster/server/fixture";
import { actionsOf, TestEnvironment, testContext } from "@/test/support/environment";
import { eventually, kubectl } from "@/test/support/kubectl";
import { configMap, deployment, object, secret, service, statefulSet } from "@/test/support/objects";
import { kubeconfigWith } from "@/test/support/proxy";
import { marked, openSite } from "./site";

const reviews = (namespace: string) => [{ namespace, groupBy: "app", match: "review-*", project: "shop" }];
const teardown = (name: string, request = {}) => ({ type: "teardown" as const, name, request });

describe.concurrent("other tools' environments", () => {
  test("groups are listed with their branch, health and resources, and never expire", async (context) => {
    const { expect } = context;
    const site = await openSite(context, reviews);
    site.push("fix/login", settings("hello"));
    const login = environmentSlug("review/fix/login");
    const requests = { resources: { requests: { cpu: "10m", memory: "16Mi" } } };
    await site.plant(
      marked(deployment(login, requests, { replicas: 2 }), { app: login }),
      marked(deployment("review-running"), { app: "review-running" }),
      marked(deployment("review-stopped", {}, { replicas: 0 }), { app: "review-stopped" }),
      marked(deployment("postgres", {}, { replicas: 0 }), { app: "postgres" }),
    );
    const [first, running, stopped] = [login, "review-running", "review-stopped"].map(
      (app) => `${app}.${site.namespace}`,
    );
    await eventually(async () =>
      expect((await site.offshoot.list({ sort: "name" })).items).toMatchObject([
        { name: first, managed: false, branch: "fix/login", status: "ready", requested: { cpu: 20, memory: 32 << 20 } },
        { name: running, project: "shop", branch: null, status: "ready", owner: "kubectl" },
        { name: stopped, status: "sleeping", expiresAt: null },
      ]),
    );
    // A name that fits no branch is not enough against one that runs.
    expect(await site.reasons()).toEqual({ [stopped!]: ["no-branch"] });
    expect(await site.offshoot.queue({ show: "all", reason: "no-branch" })).toMatchObject({
      selectable: [stopped, running],
      unmatched: 1,
    });

    site.forward("400d");
    expect(await site.reasons()).toMatchObject({
      [first!]: ["not-deployed"],
      [running!]: ["not-deployed", "no-branch"],
    });
    expect((await site.offshoot.expiryPass()).items).toEqual([]);
    await expect(site.offshoot.planTeardown(`postgres.${site.namespace}`)).rejects.toMatchObject({
      class: "not-found",
    });
    expect(await site.present("deployments")).toHaveLength(4);
  });

  test("a group's teardown takes every kind, its claims and its release, and nothing of anybody else's", async (context) => {
    const { expect } = context;
    const site = await openSite(context, reviews);
    const ours = { app: "review-a" };
    const release = (name: string) => marked(secret(`sh.helm.release.v1.${name}.v1`, {}), { owner: "helm", name });
    await site.plant(configMap("parent"));
    const uid = await site.kubectl("get", "configmap/parent", "-o", "jsonpath={.metadata.uid}");
    await site.plant(
      marked(statefulSet("db"), ours, { annotations: { "meta.helm.sh/release-name": "a" } }),
      marked(service("db"), ours),
      marked(secret("password", { key: "hidden-value" }), ours),
      marked(object("rbac.authorization.k8s.io/v1", "Role", "reader"), {
        ...ours,
        "kustomize.toolkit.fluxcd.io/name": "apps",
      }),
      marked(configMap("child"), ours, {
        ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name: "parent", uid }],
      }),
      marked(configMap("kept"), ours, { annotations: { "offshoot.dev/keep": "true" } }),
      marked(configMap("neighbour"), { app: "review-ab" }),
      release("a"),
      release("ab"),
    );
    const managed = await site.launch([marked(configMap("managed"), ours)]);
    await eventually(() => site.kubectl("get", "pvc/data-db-0", "endpoints/db"));

    const name = `review-a.${site.namespace}`;
    const plan = await site.offshoot.planTeardown(name);
    expect(actionsOf(plan)).toEqual({
      "StatefulSet/db": "delete",
      "PersistentVolumeClaim/data-db-0": "delete",
      "Service/db": "delete",
      "Secret/password": "delete",
      "Secret/sh.helm.release.v1.a.v1": "delete",
      "Role/reader": "delete",
      "ConfigMap/kept": "keep",
      "ConfigMap/managed": "keep",
    });
    expect(plan.warnings).toContainEqual(expect.objectContaining({ code: "comes-back", evidence: ["Role/reader"] }));
    const ref = { apiVersion: "v1", kind: "Secret", namespace: site.namespace, name: "password" };
    const { yaml } = await site.offshoot.object(name, ref);
    expect(yaml).toContain("key:");
    expect(yaml).not.toMatch(new RegExp(`hidden-value|${btoa("hidden-value")}`));
    await expect(site.offshoot.object(name, { ...ref, name: "sh.helm.release.v1.ab.v1" })).rejects.toThrow();

    await site.plant(marked(configMap("late"), ours));
    await expect(site.offshoot.start(teardown(name, { digest: plan.digest }))).rejects.toMatchObject({
      code: "stale-plan",
    });
    expect(await site.offshoot.run(teardown(name), { wait: "ready" })).toMatchObject({
      status: "deleted",
      problems: [],
    });
    expect(await site.present("statefulsets,pods,pvc,services,secrets,roles,configmaps")).toEqual([
      ...["child", "kept", "managed", "neighbour", "parent", managed.name].map((each) => `configmap/${each}`),
      "secret/sh.helm.release.v1.ab.v1",
    ]);
    expect((await site.offshoot.activity({ environment: name })).items).toMatchObject([
      { actor: "tester", outcome: "deleted" },
    ]);
  });

  test("a namespace goes whole, unless it is excluded, Offshoot's own or home to a managed environment", async (context) => {
    const { expect } = context;
    const site = await openSite(context, (id) => [{ namespaceSelector: `purpose=${id}`, exclude: ["*-staging"] }]);
    const [old, staging, tenanted] = ["old", "staging", "tenanted"].map((end) => `${site.namespace}-${end}`) as [
      string,
      string,
      string,
    ];
    for (const name of [old, staging, tenanted, site.control])
      await site.plantNamespace(name, { purpose: site.namespace }, configMap("theirs"));
    const tenant = await new TestEnvironment(site.context).share(tenanted);
    await tenant.deploy([service("web")]);

    const listed = (await site.offshoot.list({})).items.map(({ name }) => name);
    expect(listed.sort()).toEqual([`namespace_${old}`, tenant.name]);
    for (const [name, code] of [
      [staging, "no-such-environment"],
      ["kube-system", "no-such-environment"],
      [tenanted, "blocked"],
      [site.control, "blocked"],
    ])
      await expect(site.offshoot.start(teardown(`namespace_${name}`))).rejects.toMatchObject({ code });

    site.forward("2d");
    expect(await site.reasons()).toEqual({ [`namespace_${old}`]: ["empty"] });
    expect(await site.offshoot.run(teardown(`namespace_${old}`), { wait: "ready" })).toMatchObject({
      status: "deleted",
    });
    const left = await kubectl([
      "get",
      "namespaces",
      "-l",
      `purpose=${site.namespace}`,
      "-o",
      "jsonpath={.items[*].metadata.name}",
    ]);
    expect(left.split(" ")).toEqual([site.control, staging, tenanted]);
  });

  test("the kinds that an account may not list are reported, and the rest goes", async (context) => {
    const { expect, onTestFinished } = context;
    const site = await openSite(context, reviews);
    await site.plant(marked(configMap("seen"), { app: "review-a" }), marked(secret("unseen", {}), { app: "review-a" }));
    await site.kubectl("create", "serviceaccount", "limited");
    await site.kubectl("create", "role", "limited", "--verb=*", "--resource=configmaps");
    await site.kubectl(
      "create",
      "rolebinding",
      "limited",
      "--role=limited",
      `--serviceaccount=${site.namespace}:limited`,
    );
    const token = (await site.kubectl("create", "token", "limited")).trim();
    const kubeconfig = await kubeconfigWith((config) => (config.users[0].user = { token }));
    onTestFinished(kubeconfig.remove);
    const limited = testContext({ ...site.context, cluster: connect({ kubeconfig: kubeconfig.path }) });
    const offshoot = directOffshoot(limited, limited.actor, limited.signal);

    const { warnings } = await eventually(() =>
      offshoot.run(teardown(`review-a.${site.namespace}`), { wait: "ready" }),
    );
    expect(warnings.find(({ code }) => code === "kinds-not-listed")?.evidence).toContain("Secret");
    expect(await site.present("configmaps,secrets")).toEqual(["secret/unseen"]);
  });
});

describe.concurrent("the queue", () => {
  test("has what lost its record, but not another installation's or that of a damaged record", async (context) => {
    const { expect } = context;
    const site = await openSite(context);
    const [lost, damaged, sound] = [await site.launch(), await site.launch(), await site.launch()];
    const housed = new TestEnvironment(site.context);
    await housed.deploy([configMap("settings")]);
    const released = await site.launch([
      marked(configMap("kept"), {}, { annotations: { "offshoot.dev/keep": "true" } }),
    ]);
    await released.teardown();
    const elsewhere = testContext({ store: new Store(site.context.cluster, `${site.control}-2`) });
    context.onTestFinished(
      async () => void (await kubectl(["delete", "namespace", `${site.control}-2`, "--wait=false"])),
    );
    const foreign = await new TestEnvironment(elsewhere).share(site.namespace);
    await foreign.deploy([configMap(foreign.name)]);
    const records = ["-n", site.control, "configmap"];
    await kubectl(["delete", ...records, `offshoot-env-${lost.name}`, `offshoot-env-${housed.name}`]);
    await kubectl(["patch", ...records, `offshoot-env-${damaged.name}`, "-p", '{"data":{"record":"{"}}']);

    const names = [lost, housed].map(({ name }) => `leftover_${name}`);
    expect(await site.reasons()).toEqual(Object.fromEntries(names.map((name) => [name, ["leftover"]])));
    for (const { name } of [damaged, sound, foreign])
      await expect(site.offshoot.start(teardown(`leftover_${name}`))).rejects.toThrow(/no environment|record/);
    for (const name of names)
      expect(await site.offshoot.run(teardown(name), { wait: "ready" })).toMatchObject({ status: "deleted" });
    expect(await site.present("configmaps")).toEqual(
      ["kept", damaged.name, sound.name, foreign.name].map((name) => `configmap/${name}`).sort(),
    );
    expect(await kubectl(["get", "namespace", housed.name, "--ignore-not-found"])).toBe("");
  });

  test("has stuck teardowns with their finalizer, until it lets go", async (context) => {
    const { expect } = context;
    const site = await openSite(context, reviews);
    const finalizers = ["example.com/backup"];
    await site.plant(marked(configMap("theirs"), { app: "review-a" }, { finalizers }));
    const app = await site.launch([marked(configMap("ours"), {}, { finalizers })]);
    const names = [app.name, `review-a.${site.namespace}`];
    for (const name of names) {
      const { status, problems } = await site.offshoot.run(teardown(name, { timeout: "1s" }), { wait: "ready" });
      expect([status, problems[0]?.message]).toEqual(["deleting", expect.stringContaining("example.com/backup")]);
    }
    const stuck = { reasons: [{ code: "stuck", detail: expect.stringContaining("example.com/backup") }] };
    expect(await site.offshoot.queue({})).toMatchObject({ items: [stuck, stuck], selectable: [] });
    await site.kubectl(
      "patch",
      "configmap",
      "ours",
      "theirs",
      "--type=merge",
      "-p",
      '{"metadata":{"finalizers":null}}',
    );
    expect(await site.reasons()).toEqual({});
  });

  test("says why each is stale, the longest stale first", async (context) => {
    const { expect } = context;
    const site = await openSite(context);
    site.push("gone", settings("hello"));
    const request = { project: "shop", branch: "gone" };
    const { environment: orphan } = await site.offshoot.run({ type: "deploy", request }, { wait: "applied" });
    const [expiring, idle, pinned, held] = [
      await site.launch([], { ttl: "1d" }),
      await site.launch(),
      await site.launch(),
      await site.launch(),
    ];
    await site.offshoot.hold(pinned.name, { reason: "Shared", pin: true });
    expect(await site.reasons()).toEqual({});

    site.git("checkout", "-q", "main");
    site.git("branch", "-qD", "gone");
    site.forward("15d");
    await site.offshoot.hold(held.name, { reason: "Testing" });
    expect(Object.entries(await site.reasons())).toEqual([
      [orphan, ["branch-deleted", "not-deployed"]],
      [expiring.name, ["expired", "not-deployed"]],
      [idle.name, ["not-deployed"]],
      [held.name, ["not-deployed"]],
    ]);
    expect(await site.offshoot.queue({ limit: 1 })).toMatchObject({
      total: 4,
      selectable: [orphan, expiring.name, idle.name],
      totals: { stale: { environments: 4 }, all: { environments: 5 } },
    });
  });
});
