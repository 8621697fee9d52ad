import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import type { OffshootError } from "@/lib/model/error";
import type { DeployRequest } from "@/lib/model/request";
import { run } from "@/lib/operations/begin";
import { previewClone } from "@/lib/operations/clone/plan";
import { hold } from "@/lib/operations/lifetime/holds";
import { cancelOperation } from "@/lib/operations/runner/cancel";
import { stackOf } from "@/lib/operations/target";
import { sleepStack } from "@/lib/stack/sleep/sleep-stack";
import { ChartApp, changed, charted, commit } from "@/test/cluster/charts/chart-app";
import { confined } from "@/test/cluster/confinement/served";
import { installKind } from "@/test/support/custom-kind";
import { scenario, TestEnvironment } from "@/test/support/environment";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { objectText } from "@/test/support/manifests";
import { annotated, claim, configMap, deployment, job, object, pod, secret } from "@/test/support/objects";
import { repository } from "@/test/unit/projects/fixtures";

const preview = async (app: TestEnvironment, rest: DeployRequest = {}) =>
  (await previewClone(app.context, { name: uniqueName(), cloneFrom: app.name, ...rest }))!;
const codesOf = ({ blockers }: { blockers: { code: string }[] }) => blockers.map(({ code }) => code).sort();
const deploy = (app: TestEnvironment, request: DeployRequest) => run(app.context, { type: "deploy", request }, "ready");
const refusal = (app: TestEnvironment, request: DeployRequest) =>
  deploy(app, request).then(
    () => "none",
    ({ code }: OffshootError) => code,
  );

/** Previews first, so each clone also shows that its preview holds. */
async function cloneOf(app: TestEnvironment, rest: DeployRequest = {}) {
  const copy = new TestEnvironment(app.context);
  if (app.namespace !== app.name) await copy.share(app.namespace);
  const request = { name: copy.name, cloneFrom: app.name, ...rest };
  const result = await deploy(app, { ...request, digest: (await preview(app, request)).digest });
  return { copy, result };
}

const secretText = (name: string, lines: string, metadata = "") =>
  `apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\n${metadata}stringData:\n${lines}\n`;
const full = "{{ .Release.Name | trunc 8 }}";
const templates = {
  "drawn.yaml": `{{- $password := randAlphaNum 16 }}\n${secretText(`${full}-drawn`, "  password: {{ $password }}\n  url: db://{{ $password }}@{{ .Release.Name }}")}`,
  "found.yaml": `{{- $old := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-found") }}
{{- if and .Release.IsUpgrade (not $old) }}{{ fail "The password is lost" }}{{ end }}
${secretText("{{ .Release.Name }}-found", "  password: {{ if $old }}{{ $old.data.password | b64dec }}{{ else }}{{ randAlphaNum 16 }}{{ end }}")}`,
  "once.yaml": `{{- if .Release.IsInstall }}\n${secretText("{{ .Release.Name }}-once", "  password: {{ randAlphaNum 16 }}", "  annotations: {helm.sh/resource-policy: keep}\n")}{{ end }}`,
  "hook.yaml": secretText(
    "{{ .Release.Name }}-hook",
    "  password: {{ randAlphaNum 16 }}",
    "  annotations: {helm.sh/hook: pre-install}\n",
  ),
  "install.yaml": annotated(job("{{ .Release.Name }}-install"), { "helm.sh/hook": "post-install" }),
  "settings.yaml": `${objectText("v1", "ConfigMap", "{{ .Release.Name }}-settings")}data: {size: {{ .Values.size | quote }}}`,
};

describe.concurrent("a clone", () => {
  for (const deploys of [1, 2]) {
    charted(
      `of a chart after ${deploys} deploys has its passwords under new names, and keeps them`,
      async ({ chart, app, expect }) => {
        await app.share();
        chart.write(templates, { size: "s" });
        await chart.deploy(["size=m"], commit("a"));
        if (deploys === 2) await chart.deploy(["size=l"], commit("b"));
        const passwords = ({ name }: TestEnvironment) =>
          Promise.all(
            [`${name.slice(0, 8)}-drawn`, ...["found", "once", "hook"].map((end) => `${name}-${end}`)].map(
              async (each) => (await chart.data(`secret/${each}`)).password,
            ),
          );
        const before = await passwords(app);

        const { copy, result } = await cloneOf(app);
        expect(result).toMatchObject({ status: "ready", cloneOf: app.name, problems: [] });
        expect(await passwords(copy)).toEqual(before);
        expect((await chart.data(`secret/${copy.name.slice(0, 8)}-drawn`)).url).toBe(`db://${before[0]}@${copy.name}`);
        expect(await chart.data(`configmap/${copy.name}-settings`)).toEqual({ size: deploys === 2 ? "l" : "m" });

        const next = await new ChartApp(copy, chart.folder).deploy(["size=xl"], commit("c"));
        expect(changed(next)[`ConfigMap/${copy.name}-settings`]).toBe("update");
        expect([await passwords(copy), await passwords(app)]).toEqual([before, before]);
        expect(await copy.get(`job/${copy.name}-install`)).toBeUndefined();
        await copy.teardown("applied");
      },
    );
  }

  scenario(
    "has the secret parameters, renames only what a variable filled, and runs a Job only once it changes",
    async ({ app, expect }) => {
      const objects = (command: string) => [
        secret("login-${ENVIRONMENT}", { key: "${KEY}" }),
        configMap("settings", { self: "${ENVIRONMENT}", written: app.name }),
        job("seed", { command: [command] }),
      ];
      await app.deploy(objects("seed"), {}, { secrets: { KEY: "s3cret-value" }, labels: { team: "pay" } }, "ready");
      expect(JSON.stringify(await preview(app))).not.toMatch(/s3cret-value|czNjcmV0/);
      const { copy, result } = await cloneOf(app);
      expect(result).toMatchObject({ status: "ready", operation: { type: "clone" } });
      expect((await copy.get(`secret/login-${copy.name}`)).data.key).toBe(btoa("s3cret-value"));
      expect((await copy.get("configmap/settings")).data).toEqual({ self: copy.name, written: app.name });
      expect((await copy.record()).labels).toEqual({ team: "pay" });
      expect(changed(await copy.deploy(objects("seed"), {}, {}, "ready"))).toEqual({});
      expect(await copy.get("job/seed")).toBeUndefined();
      expect(changed(await copy.deploy(objects("migrate")))).toEqual({ "Job/seed": "create" });
      expect(await refusal(app, { name: copy.name, cloneFrom: app.name })).toBe("name-taken");
      await copy.teardown("applied");
    },
  );

  scenario("has the variables that are set over the manifests, on its own workloads", async ({ app, expect }) => {
    await app.deploy([deployment("web-${ENVIRONMENT}", {}, { replicas: 0 })]);
    const workload = `Deployment/web-${app.name}`;
    const env = [
      { workload, name: "LEVEL", value: "debug" },
      { workload, name: "KEY", value: "s3cret-value", secret: true },
    ];
    await deploy(app, { name: app.name, env });
    const { copy, result } = await cloneOf(app);
    expect(result.warnings).toEqual([]);
    const [key, level] = (await copy.get(`deployment/web-${copy.name}`)).spec.template.spec.containers[0].env;
    const { name, key: entry } = key.valueFrom.secretKeyRef;
    expect([level.value, atob((await copy.get(`secret/${name}`)).data[entry])]).toEqual(["debug", "s3cret-value"]);
    await copy.teardown("applied");
  });

  scenario("is blocked by a hold, by a block volume, and by pods that are simulated", async ({ app, expect }) => {
    const volumes = ["files", "raw"].map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
    await app.deploy(
      [
        claim("files"),
        claim("raw", "1Gi", { volumeMode: "Block" }),
        deployment("web", {}, { template: pod("web", {}, { volumes }) }),
      ],
      {},
      {},
      "ready",
    );
    await hold(app.context, app.name, { reason: "Testing" });
    const plan = await preview(app);
    expect(codesOf(plan)).toEqual(["block-volume", "simulated", "source-held"]);
    expect(plan.summary[0]).toContain(`Stops Deployment/web of ${app.name}`);
    expect(codesOf(await preview(app, { options: { ignoreHold: true } }))).toEqual(["block-volume", "simulated"]);
  });

  scenario("is blocked by an operator's volume, a fixed volume and a bare Pod", async ({ app, expect }) => {
    const group = `${uniqueName()}.example.com`;
    await installKind(group, "Database");
    const volumeName = uniqueName();
    const spec = { capacity: { storage: "1Gi" }, accessModes: ["ReadWriteOnce"], hostPath: { path: "/none" } };
    const volume = object("v1", "PersistentVolume", volumeName, { spec: { ...spec, storageClassName: "" } });
    await kubectl(["apply", "-f", "-"], JSON.stringify(volume));
    const volumes = [{ name: "fixed", persistentVolumeClaim: { claimName: "fixed" } }];
    await app.deploy([
      object(`${group}/v1`, "Database", "db", {}),
      claim("fixed", "1Gi", { volumeName, storageClassName: "" }),
      object("v1", "Pod", "bare", { spec: pod("bare", {}, { volumes }).spec }),
    ]);
    const { apiVersion, kind, metadata } = await app.get(`databases.${group}/db`);
    const ownerReferences = [{ apiVersion, kind, name: "db", uid: metadata.uid }];
    await app.plant({ ...claim("db-1"), metadata: { name: "db-1", ownerReferences } });
    await eventually(async () => expect((await app.get("pvc/fixed")).status.phase).toBe("Bound"));
    expect(codesOf(await preview(app))).toEqual(["claim-in-use", "fixed-volume", "operated-volume", "simulated"]);
  });

  confined(
    "at a launch gets none of the variables that were set on its source",
    async ({ app, expect, onTestFinished }) => {
      const git = repository(onTestFinished);
      git.commit({ "app.yaml": JSON.stringify(deployment("web", {}, { replicas: 0 })) });
      git.git(["branch", "topic"]);
      await app.configure({ source: { git: git.path }, cloneFrom: app.name });
      await deploy(app, { name: app.name, project: "shop", branch: "main", cloneFrom: null });
      await deploy(app, {
        name: app.name,
        env: [{ workload: "web", name: "KEY", value: "s3cret-value", secret: true }],
      });
      const env = [{ workload: "web", name: "OWN", value: "yes" }];
      const { copy, result } = await cloneOf(app, { project: "shop", branch: "topic", cloneFrom: undefined, env });
      expect(result).toMatchObject({ status: "ready", cloneOf: app.name });
      const everything = await kubectl(["-n", copy.name, "get", "replicasets,secrets", "-o", "json"]);
      expect(everything).not.toMatch(/_KEY|czNjcmV0/);
      expect((await copy.get("deployment/web")).spec.template.spec.containers[0].env).toEqual([
        { name: "OWN", value: "yes" },
      ]);
      await copy.teardown("applied");
    },
  );

  confined(
    "of a fork's environment stays the fork's, so its code gets no secret",
    async ({ app, expect, onTestFinished }) => {
      const git = repository(onTestFinished);
      const approve = git.commit({ "app.yaml": JSON.stringify(configMap("settings")) });
      git.git(["update-ref", "refs/pull/7/head", approve]);
      await app.configure({ source: { git: git.path }, cloneFrom: app.name });
      await deploy(app, { name: app.name, project: "shop", branch: "fork:7", options: { approve } });
      expect(await refusal(app, { name: uniqueName(), cloneFrom: app.name, branch: "main" })).toBe("fork-source");
      expect(await preview(app, { cloneFrom: undefined, project: "shop", branch: "main" })).toBeUndefined();
      expect(await preview(app)).toMatchObject({ branch: "fork:7", blockers: [] });
    },
  );

  scenario(
    "whose process died has its source started again by a wake, a cancel or its teardown",
    async ({ app, expect }) => {
      const { cluster, store } = app.context;
      await app.deploy([deployment("web")]);
      const { copy } = await cloneOf(app);
      const source = await app.record();
      for (const undo of [
        () => run(app.context, { type: "wake", name: app.name }, "applied"),
        () => cancelOperation(app.context, copy.name),
        () => copy.teardown("applied"),
      ]) {
        // What a process leaves that is killed in the middle of the copy.
        await store.update(copy.name, ({ operations: [last], ...record }) => ({
          ...record,
          failure: [],
          cancellation: undefined,
          clone: { from: app.name, due: "copy" },
          operations: [{ ...last!, outcome: "running", steps: [] }],
        }));
        const copying = { to: copy.name, namespaces: [app.name], stopped: true };
        await store.update(app.name, (record) => ({ ...record, copying }));
        await sleepStack(cluster, stackOf(source, store.namespace));
        const metadata = { name: "helper", labels: { "offshoot.dev/clone-of": source.id } };
        await app.plant({ apiVersion: "v1", kind: "Pod", ...pod("helper"), metadata });
        await undo();
        const left = [(await app.get("deployment/web")).spec.replicas, await app.get("pod/helper")];
        expect([...left, (await app.record()).copying]).toEqual([1, undefined, undefined]);
      }
    },
  );

  confined("of a folder's environment has its revision, and not what the folder has since", async ({ app, expect }) => {
    const write = (size: string) =>
      writeFileSync(join(app.source, "app.json"), JSON.stringify(configMap("settings", { size, host: "${HOST}" })));
    write("s");
    await deploy(app, { name: app.name, project: "shop" });
    write("l");
    const { copy } = await cloneOf(app);
    expect((await copy.get("configmap/settings")).data).toEqual({ size: "s", host: `${copy.name}.review.example.com` });
    await copy.teardown("applied");
  });

  confined(
    "stays in its project and under its caps, is never a fork's, and is how cloneFrom launches",
    async ({ app, expect, onTestFinished }) => {
      const git = repository(onTestFinished);
      const first = git.commit({
        "app.yaml": JSON.stringify(configMap("settings", { commit: "c${COMMIT}", branch: "${BRANCH}" })),
      });
      git.git(["checkout", "-qb", "topic"]);
      const second = git.commit({ "more.json": JSON.stringify(configMap("more")) });
      await app.configure({ source: { git: git.path }, cloneFrom: app.name });
      const launch = { name: uniqueName(), project: "shop", branch: "topic" };
      const empty = await deploy(app, launch);
      expect(empty).toMatchObject({ warnings: [{ code: "nothing-to-clone" }], operation: { type: "deploy" } });
      await deploy(app, { name: app.name, project: "shop", branch: "main", cloneFrom: null });

      const { copy, result } = await cloneOf(app, { ...launch, name: undefined, cloneFrom: undefined });
      expect(result).toMatchObject({ status: "ready", cloneOf: app.name, commit: second, revision: 2 });
      const back = await deploy(app, { name: result.environment, rollback: true });
      expect([back.commit, changed(back)]).toEqual([
        first,
        { "ConfigMap/settings": "update", "ConfigMap/more": "delete" },
      ]);

      const asked = { name: copy.name, cloneFrom: app.name };
      expect(await previewClone(app.context, { ...launch, name: copy.name, branch: "fork:7" })).toBeUndefined();
      expect(await refusal(app, { ...asked, branch: "fork:7" })).toBe("fork-gets-no-data");
      expect(await refusal(app, { ...asked, project: "blog" })).toBe("other-project");
      expect(await refusal(app, { ...asked, branch: "absent" })).toBe("missing-branch");
      await app.configure({ caps: { environments: 1 } });
      expect(codesOf(await preview(app))).toEqual(["cap-reached"]);
      expect(await app.context.store.read(copy.name)).toBeUndefined();
      for (const { environment: name } of [empty, result])
        await run(app.context, { type: "teardown", name }, "applied");
    },
  );
});
