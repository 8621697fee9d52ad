import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, test, type TestContext } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import { Projects } from "@/lib/config/projects";
import { connect } from "@/lib/kube/cluster";
import type { DeployRequest } from "@/lib/model/request";
import { UNATTENDED, type Offshoot } from "@/lib/model/service";
import { contextFor } from "@/lib/operations/context";
import { directOffshoot } from "@/lib/service/offshoot";
import { Store } from "@/lib/store/store";
import { changed } from "@/test/cluster/charts/chart-app";
import { cookieFrom, makeProject, settings } from "@/test/cluster/server/fixture";
import { chartText } from "@/test/support/charts";
import { testContext } from "@/test/support/environment";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { nodesOf, root, textOf } from "@/test/support/manual";
import { annotated, claim, configMap, deployment, job, secret, statefulSet } from "@/test/support/objects";
import { startServer } from "@/test/support/server";
import { ended, reviewed } from "./site";

const run = promisify(execFile);
const yaml = (...objects: object[]) => objects.map((each) => JSON.stringify(each)).join("\n---\n");
const reads = (kind: string, name: string) => ({ envFrom: [{ [`${kind}Ref`]: { name } }] });
const site = (greeting = "${GREETING}") =>
  yaml(
    configMap("${ENVIRONMENT}", { greeting }),
    secret("${ENVIRONMENT}", { token: "t-${TOKEN}" }),
    deployment("${ENVIRONMENT}", reads("configMap", "${ENVIRONMENT}")),
  );

/** An installation whose projects read one repository. `lose` deletes all in its control namespace, the key too. */
async function openInstallation({ onTestFinished }: TestContext) {
  const [control, shared, shop] = [uniqueName("control"), uniqueName("shared"), uniqueName("p")];
  const repository = makeProject();
  repository.push("main", site());
  const parameters = { GREETING: { default: "hello" }, TOKEN: { type: "secret", required: false } };
  const project = { source: { git: "./shop" }, manifests: "deploy", parameters };
  const tenant = { ...project, namespace: shared, allow: { objects: ["*"] } };
  const strict = { ...tenant, parameters: { ...parameters, GREETING: { required: true } } };
  writeFileSync(repository.config, JSON.stringify({ projects: { [shop]: project, tenant, rival: tenant, strict } }));
  await kubectl(["create", "namespace", shared]);
  onTestFinished(async () => {
    repository.remove();
    await kubectl(["delete", "namespace", "-l", `offshoot.dev/control=${control}`, "--wait=false"]);
    await kubectl(["delete", "namespace", control, shared, "--wait=false", "--ignore-not-found"]);
  });
  const projects = await Projects.load(repository.config);
  /** A new process, which remembers nothing. */
  function open(served = false) {
    const cluster = connect();
    const context = testContext({ cluster, store: new Store(cluster, control), projects, served });
    return directOffshoot(context, context.actor, context.signal);
  }
  const lose = () => kubectl(["-n", control, "delete", "configmaps,secrets", "-l", "offshoot.dev/holds"]);
  return { ...repository, control, shared, shop, open, lose };
}

const deploy = (offshoot: Offshoot, request: DeployRequest, wait: "applied" | "ready" = "applied") =>
  offshoot.run({ type: "deploy", request }, { wait });

/** What a restart, a new password, a new volume or another run would change. */
async function fingerprints(namespace: string, kinds = "deployments,statefulsets,secrets,pvc,jobs") {
  const { items } = JSON.parse(await kubectl(["-n", namespace, "get", kinds, "-o", "json"]));
  return items.map(({ kind, metadata, spec, data }: any) => [kind, metadata.name, metadata.uid, spec?.template, data]);
}

// Each recovery lists every kind, which takes long on a busy cluster.
describe.concurrent("a leftover", { timeout: 420_000 }, () => {
  test("of a chart comes back with --adopt, and keeps its passwords, volumes and pods", async (context) => {
    const { expect } = context;
    const { folder, open, lose } = await openInstallation(context);
    const [name, chart] = [uniqueName(), join(folder, "chart")];
    const hook = (phase: string) => ({ "helm.sh/hook": phase, "helm.sh/hook-delete-policy": "hook-succeeded" });
    const templates = yaml(
      secret("login", { password: "{{ randAlphaNum 16 }}", mode: "{{ .Values.mode }}" }),
      secret("kept", {
        key: "{{ dig `data` `key` (randAlpha 9 | b64enc) (lookup `v1` `Secret` .Release.Namespace `kept`) | b64dec }}",
      }),
      deployment("web", reads("secret", "login")),
      statefulSet("db"),
      job("seed"),
      job("expiring", {}, { ttlSecondsAfterFinished: 3600 }),
      annotated(job("install"), hook("post-install")),
      annotated(job("migrate"), hook("pre-upgrade")),
    );
    mkdirSync(join(chart, "templates"), { recursive: true });
    writeFileSync(join(chart, "Chart.yaml"), chartText("app"));
    writeFileSync(join(chart, "values.yaml"), "mode: a");
    writeFileSync(join(chart, "templates", "all.yaml"), templates);
    const request = { name, paths: [chart] };
    expect(await deploy(open(), request, "ready")).toMatchObject({ status: "ready" });
    await kubectl(["-n", name, "delete", "job", "expiring"]);
    const before = await fingerprints(name);
    await lose();

    const offshoot = open();
    const advice = { message: expect.stringContaining("is a leftover"), fix: expect.stringContaining("--adopt") };
    await expect(offshoot.status(name)).rejects.toMatchObject(advice);
    await expect(offshoot.planTeardown(name)).rejects.toMatchObject(advice);
    await expect(offshoot.start({ type: "teardown", name })).rejects.toMatchObject(advice);
    await expect(deploy(offshoot, request)).rejects.toMatchObject(advice);

    const adopting = { ...request, options: { adopt: true } };
    const plan = await offshoot.plan(adopting);
    expect([plan.recovers, changed(plan), plan.blockers]).toEqual([true, {}, []]);
    expect(await deploy(offshoot, { ...adopting, digest: plan.digest }, "ready")).toMatchObject({ status: "ready" });
    expect(changed(await deploy(offshoot, request))).toEqual({});
    expect(await fingerprints(name)).toEqual(before);
    expect(changed(await offshoot.plan({ ...request, options: { helm: { set: ["mode=b"] } } }))).toEqual({
      "Secret/login": "update",
      "Deployment/web": "update",
      "Job/migrate": "create",
    });
    expect((await offshoot.queue({})).items).toEqual([]);
  });

  test("goes through a server only to its own project and branch, with the parameters that it had", async (context) => {
    const { expect } = context;
    const { open, lose, push, shared } = await openInstallation(context);
    push("other", site());
    const own = { name: "qa", project: "tenant", branch: "main" };
    const files = [{ path: "app.yaml", text: site() }];
    const fork = { project: "tenant", branch: "fork:7", files };
    await deploy(open(true), { ...own, parameters: { GREETING: "ciao", TOKEN: "very-secret-1" } });
    await deploy(open(true), fork);
    expect(await kubectl(["-n", shared, "get", "configmaps,deployments", "-o", "yaml"])).not.toContain("very-secret");
    const before = await fingerprints(shared);
    await lose();

    const offshoot = open(true);
    const options = { adopt: true };
    for (const request of [{ ...own, project: "rival" }, { ...own, branch: "other" }, { ...own, ...fork }, fork])
      await expect(deploy(offshoot, { ...request, options })).rejects.toMatchObject({ code: "leftover" });
    const takes = (object: object) => ({
      ...own,
      name: "thief",
      options,
      files: [{ path: "a.yaml", text: yaml(object) }],
    });
    expect((await offshoot.plan(takes(configMap("qa")))).blockers).toMatchObject([{ code: "other-environment" }]);
    const forged = annotated(configMap("mine"), { "offshoot.dev/provenance": "{}" });
    expect((await offshoot.plan(takes(forged))).blockers[0]?.message).toContain("offshoot.dev/provenance");

    expect((await offshoot.plan(own)).blockers).toMatchObject([{ code: "lost-parameter", field: "TOKEN" }]);
    const result = await deploy(offshoot, { ...own, parameters: { TOKEN: "very-secret-1" } });
    expect([result.recovers, changed(result)]).toEqual([true, {}]);
    expect(await fingerprints(shared)).toEqual(before);
    expect((await offshoot.status("qa")).parameters).toMatchObject({ GREETING: "ciao" });
    await offshoot.run({ type: "teardown", name: "qa" }, { wait: "ready" });
    expect(await kubectl(["-n", shared, "get", "configmap,secret,deployment", "qa", "--ignore-not-found"])).toBe("");
  });

  test("in a shared namespace needs no required parameter again", async (context) => {
    const { open, lose } = await openInstallation(context);
    const request = { project: "strict", branch: "main" };
    await deploy(open(true), { ...request, parameters: { GREETING: "ciao" } });
    await lose();
    const plan = await open(true).plan(request);
    context.expect([plan.recovers, changed(plan), plan.blockers]).toEqual([true, {}, []]);
  });

  test("whose install failed in a hook runs that again, and does not read ready", async (context) => {
    const { expect } = context;
    const { open, lose, push, shop } = await openInstallation(context);
    const hooks = { pre: "pre-install", post: "post-install", both: "post-install,post-upgrade" };
    const requests = Object.entries(hooks).map(([branch, phases]) => {
      const failing = annotated(job("install", {}, { backoffLimit: 0 }), { "helm.sh/hook": phases });
      failing.spec.template.metadata.annotations = { "sandbox.offshoot.dev/crash": "no database" };
      push(branch, yaml(configMap("settings"), job("seed"), failing));
      return { project: shop, branch };
    });
    for (const request of requests) expect(await deploy(open(), request)).toMatchObject({ status: "failed" });
    await lose();
    const offshoot = open();
    const [pre, post, both] = await Promise.all(requests.map((request) => deploy(offshoot, request)));
    for (const result of [pre, post, both]) expect(result).toMatchObject({ recovers: true, status: "failed" });
    const again = { "Job/install": "replace" };
    expect([pre!, post!, both!].map(changed)).toEqual([
      { ...again, "ConfigMap/settings": "create", "Job/seed": "create" },
      again,
      again,
    ]);
  });

  test("is installed again only if its install never finished, although the failed hook is gone", async (context) => {
    const { expect } = context;
    const { open, lose, push, shop } = await openInstallation(context);
    const install = (branch: string, fails: boolean) => {
      const hook = annotated(job("${ENVIRONMENT}", {}, { backoffLimit: 0 }), {
        "helm.sh/hook": "post-install",
        "helm.sh/hook-delete-policy": "hook-succeeded,hook-failed",
      });
      if (fails) hook.spec.template.metadata.annotations = { "sandbox.offshoot.dev/crash": "no database" };
      push(branch, yaml(configMap("${ENVIRONMENT}"), hook));
    };
    // One project has a namespace for each environment, and the other shares one.
    const launches = (branch: string) => [shop, "tenant"].map((project) => ({ project, branch }));
    const outcomes = (branch: string) =>
      Promise.all(launches(branch).map(async (request) => (await deploy(open(), request)).status === "failed"));
    for (const branch of ["broken", "mended"]) install(branch, true);
    expect(await Promise.all([outcomes("broken"), outcomes("mended")])).toEqual(Array(2).fill([true, true]));
    install("mended", false);
    expect(await outcomes("mended")).toEqual([false, false]);
    await lose();
    const offshoot = open();
    const hooksRun = async (request: DeployRequest) => Object.values(changed(await offshoot.plan(request)));
    expect(await Promise.all(launches("broken").map(hooksRun))).toEqual([["create"], ["create"]]);
    expect(await Promise.all(launches("mended").map(hooksRun))).toEqual([[], []]);
  });

  test("of a clone is refused if its copy never ended, or it has only what is made for that", async (context) => {
    const { expect } = context;
    const { open, lose, push, shop } = await openInstallation(context);
    const later = { storageClassName: "none" };
    push("main", yaml(claim("data", "1Gi", later), configMap("settings"), deployment("web")));
    const [request, name] = [{ project: shop, branch: "main" }, uniqueName()];
    const source = await deploy(open(), request);
    await open().run({ type: "sleep", name: source.environment }, { wait: "applied" });
    await deploy(open(), { name, cloneFrom: source.environment });
    await lose();
    const blockers = async () => (await open().plan({ ...request, name })).blockers;
    await kubectl(["-n", name, "delete", "deployment", "web"]);
    expect(await blockers()).toEqual([]);
    await kubectl(["-n", name, "annotate", "pvc", "data", "offshoot.dev/unfinished=copy"]);
    expect(await blockers()).toMatchObject([{ code: "half-copied" }]);
    await kubectl(["-n", name, "annotate", "pvc", "data", "offshoot.dev/unfinished-"]);
    await kubectl(["-n", name, "delete", "configmap", "settings"]);
    expect(await blockers()).toMatchObject([{ code: "half-copied" }]);
  });

  test("goes to the branch and project that it was switched to, although that changed no object", async (context) => {
    const { expect } = context;
    const { open, lose, push, shared } = await openInstallation(context);
    push("other", site());
    const [first, second] = ["main", "other"].map((branch) => ({ name: "qa", project: "tenant", branch }));
    await deploy(open(true), first!);
    const before = await fingerprints(shared);
    expect(changed(await deploy(open(true), second!, "ready"))).toEqual({});
    await lose();
    await expect(open(true).plan(first!)).rejects.toMatchObject({ code: "leftover" });
    const third = { ...second, project: "rival" };
    expect(changed(await deploy(open(), { ...third, options: { adopt: true } }))).toEqual({});
    await lose();
    await expect(open(true).plan(second!)).rejects.toMatchObject({ code: "leftover" });
    expect(await open(true).plan(third)).toMatchObject({ recovers: true, blockers: [] });
    expect(await fingerprints(shared)).toEqual(before);
  });

  test("is recovered in bulk at its commit, asleep if it was, and by its name if it has no provenance", async (context) => {
    const { expect } = context;
    const { open, lose, push, shop, shared } = await openInstallation(context);
    const first = open(true);
    async function launch(branch: string, more: DeployRequest = {}) {
      push(branch, site());
      return (await deploy(first, { project: "tenant", branch, ...more })).environment;
    }
    const behind = await launch("behind", { project: shop, parameters: { GREETING: "ciao" } });
    const { commit } = await first.status(behind);
    push("behind", site("newer"));
    const [asleep, old] = [await launch("asleep"), await launch("fix/Old")];
    const guessed = await launch("guessed", { parameters: { GREETING: "ciao" } });
    const named = await launch("named", { name: "named" });
    await first.run({ type: "sleep", name: asleep }, { wait: "applied" });
    const unmark = ["annotate", "configmap,secret,deployment", old, guessed, named, "offshoot.dev/provenance-"];
    await kubectl(["-n", shared, ...unmark]);
    const before = [await fingerprints(shared), await fingerprints(behind)];
    await lose();

    const offshoot = open(true);
    const names = [behind, asleep, old, guessed, named].map((name) => `leftover_${name}`);
    expect((await offshoot.reviewBulk({ type: "recover", names })).items).toMatchObject([
      { branch: "behind", changes: [] },
      { changes: [], asleep: true },
      { project: "tenant", branch: "fix/Old", changes: [] },
      { stamp: null, refusal: expect.stringContaining("GREETING") },
      { stamp: null, refusal: expect.stringContaining("Nothing shows its project") },
    ]);
    const action = await ended(offshoot, await offshoot.startBulk(await reviewed(offshoot, "recover", names)));
    expect(action.items.map(({ state, detail }) => (state === "done" ? state : detail))).toEqual([
      "done",
      "done",
      "done",
    ]);
    expect(await offshoot.status(behind)).toMatchObject({ commit, parameters: { GREETING: "ciao" } });
    expect(await offshoot.status(asleep)).toMatchObject({ status: "sleeping" });
    expect([await fingerprints(shared), await fingerprints(behind)]).toEqual(before);
    await offshoot.run({ type: "wake", name: asleep }, { wait: "applied" });
    expect(await kubectl(["-n", shared, "get", "deployment", asleep, "-o", "jsonpath={.spec.replicas}"])).toBe("1");
    const stranger = { name: named, project: "tenant", branch: "named", options: { adopt: true } };
    await expect(offshoot.plan(stranger)).rejects.toMatchObject({ code: "leftover" });
    expect(changed(await deploy(open(), stranger))).toEqual({});
  });
});

describe.concurrent("a control namespace that is deleted", () => {
  test("comes back whole from the manual's backup", async (context) => {
    const { expect } = context;
    const { open, push, shop, control, folder } = await openInstallation(context);
    const [backUp, restore] = nodesOf(textOf("docs/recovery.md"), "code").map(
      ({ value }) =>
        () =>
          run("sh", ["-ec", value.replaceAll("offshoot-system", control)], { cwd: folder }),
    );
    const request = { project: shop, branch: "main", parameters: { TOKEN: "very-secret-1" } };
    const { environment: name } = await deploy(open(), request);
    push("main", site("newer"));
    await deploy(open(), { name });
    const stored = async (): Promise<any[]> =>
      JSON.parse(await kubectl(["-n", control, "get", "secrets,configmaps", "-l", "offshoot.dev/holds", "-o", "json"]))
        .items;
    const uids = (await stored()).map(({ metadata }) => metadata.uid);
    await backUp!();
    await kubectl(["delete", "namespace", control]);
    await restore!();

    // The garbage collector would delete whatever names an owner by its old UID.
    expect((await stored()).filter(({ metadata }) => uids.includes(metadata.uid) || metadata.ownerReferences)).toEqual(
      [],
    );
    const offshoot = open();
    expect(await deploy(offshoot, { name }).then((again) => [again.revision, changed(again)])).toEqual([2, {}]);
    await deploy(offshoot, { name, rollback: true });
    expect(await kubectl(["-n", name, "get", "configmap", name, "-o", "jsonpath={.data.greeting}"])).toBe("hello");
    expect((await offshoot.queue({})).items).toEqual([]);
    expect(await offshoot.run({ type: "teardown", name }, { wait: "ready" })).toMatchObject({ status: "deleted" });
  });

  test("is reported by a server, and made again only for somebody who asks", async (context) => {
    const { expect } = context;
    const { open, push, shop, control, config } = await openInstallation(context);
    push("main", settings("hello"));
    const server = await startServer({ config, env: { OFFSHOOT_NAMESPACE: control } });
    context.onTestFinished(async () => void (await server.stop()));
    const offshoot = httpOffshoot({ baseUrl: server.origin, token: server.token });
    const { environment: name } = await deploy(offshoot, { project: shop, branch: "main" }, "ready");
    const losses = (expected: unknown) =>
      eventually(async () => expect((await offshoot.overview()).losses).toEqual(expected));
    await losses(undefined);
    const background = contextFor(
      testContext({ store: new Store(connect(), control) }),
      UNATTENDED,
      context.signal,
    ).store;
    const key = await background.key();

    await kubectl(["delete", "namespace", control]);
    await losses([{ namespace: control, gone: true }]);
    const gone = { code: "control-namespace-gone" };
    await expect(offshoot.expiryPass({})).rejects.toMatchObject(gone);
    await expect(background.key()).rejects.toMatchObject(gone);
    await expect(background.lock(name, "offshoot", () => undefined)).rejects.toMatchObject(gone);
    await expect(offshoot.status(name)).rejects.toThrow("is a leftover");

    const env = { ...process.env, OFFSHOOT_SERVER: server.origin, OFFSHOOT_TOKEN: server.token };
    const recover = (...args: string[]) =>
      run(process.execPath, [join(root, "dist", "cli.js"), "recover", ...args], { env });
    expect((await recover(name, "--dry-run")).stdout).toContain("Nothing in it changes.");
    expect(await kubectl(["get", "namespace", control, "--ignore-not-found"])).toBe("");
    expect((await recover("--yes")).stdout).toContain("1 recovered");
    await losses(undefined);
    expect(await background.key()).toBe(key);
    expect(await open().status(name)).toMatchObject({ project: shop, branch: "main" });
  });

  test("is reported on the pages of a server that starts in a new one", async (context) => {
    const { expect } = context;
    const { open, lose, shop, control, config } = await openInstallation(context);
    await deploy(open(), { project: shop, branch: "main" });
    await lose();
    const server = await startServer({ config, env: { OFFSHOOT_NAMESPACE: control } });
    context.onTestFinished(async () => void (await server.stop()));
    const headers = { cookie: await cookieFrom(server.link) };
    await eventually(async () => {
      const page = await (await fetch(server.origin, { headers })).text();
      expect(page.includes("some environments have no record in it")).toBe(true);
    });
  });
});
