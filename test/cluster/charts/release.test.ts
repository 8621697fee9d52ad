import { join } from "node:path";
import { describe } from "vitest";
import { compare } from "@/lib/queries/history";
import { run } from "@/lib/operations/begin";
import { confined } from "@/test/cluster/confinement/served";
import { changeOf } from "@/test/support/environment";
import { kubectl } from "@/test/support/kubectl";
import { configMapText, objectText } from "@/test/support/manifests";
import { configMap, deployment, env, job, secret } from "@/test/support/objects";
import { changed, ChartApp, charted, commit } from "./chart-app";

const when = (condition: string, manifest: object) => `{{- if ${condition} }}\n${JSON.stringify(manifest)}\n{{- end }}`;

describe.concurrent("a chart", () => {
  charted("is an install once, then an upgrade, and an install again at a reset", async ({ chart, app, expect }) => {
    const tagged = env({ TAG: "{{ .Values.tag }}" });
    chart.write(
      {
        "a.yaml": configMap("a", { tag: "{{ .Values.tag }}" }),
        "seed.yaml": when(".Release.IsInstall", job("seed", tagged)),
        "migrate.yaml": when(".Release.IsUpgrade", job("migrate-{{ .Release.Revision }}")),
      },
      { tag: "one" },
    );
    const images = { options: { images: { "example.test/app": "example.test/app:2" } } };
    expect(Object.keys(changed(await chart.deploy()))).toContain("Job/seed");
    expect(changed(await chart.deploy())).toEqual({});
    expect(changed(await chart.deploy(["tag=two"]))).toEqual({
      "ConfigMap/a": "update",
      "Job/seed": "delete",
      "Job/migrate-2": "create",
    });
    expect(changed(await chart.deploy(["tag=two"]))).toEqual({});
    const third = { ...commit("a"), ...images };
    expect(changed(await chart.deploy(["tag=two"], third))).toEqual({
      "Job/migrate-2": "delete",
      "Job/migrate-3": "create",
    });

    const reset = await run(
      app.context,
      { type: "deploy", request: { name: app.name, options: { reset: true } } },
      "applied",
    );
    expect(changed(reset)).toEqual({ "Job/seed": "create", "Job/migrate-3": "delete" });
    const [container] = (await app.get("job/seed")).spec.template.spec.containers;
    expect(container).toMatchObject({ image: "example.test/app:2", ...env({ TAG: "two" }) });
    expect(changed(await chart.deploy(["tag=two"], third))).toEqual({});
  });

  charted("that keeps its password by lookup restarts nothing at its first upgrade", async ({ chart, app, expect }) => {
    const login = `{{- $live := lookup "v1" "Secret" .Release.Namespace "login" }}
${objectText("v1", "Secret", "login")}data:
  password: {{ if $live }}{{ $live.data.password }}{{ else if .Release.IsUpgrade }}{{ fail "Give the password" }}{{ else }}{{ randAlphaNum 10 | b64enc }}{{ end }}
  user: {{ .Values.user | b64enc }}`;
    const web = deployment("web", { envFrom: [{ secretRef: { name: "login" } }] });
    web.spec.template.metadata.annotations = {
      "checksum/login": "{{ include (print $.Template.BasePath `/login.yaml`) . | sha256sum }}",
    };
    chart.write(
      { "login.yaml": login, "web.yaml": web, "a.yaml": deployment("other", env({ TAG: "{{ .Values.tag }}" })) },
      { user: "ann" },
    );
    expect((await chart.deploy()).warnings).toEqual([]);
    const { password } = await chart.data("secret/login");
    expect(changed(await chart.deploy())).toEqual({});
    for (const tag of [2, 3])
      expect(changed(await chart.deploy([`tag=${tag}`]))).toEqual({ "Deployment/other": "update" });
    const renamed = await chart.deploy(["tag=3", "user=bo"]);
    expect(
      changeOf(renamed, "Deployment/web")
        .fields.map(({ path }) => path)
        .join(),
    ).toContain("checksum/login");
    expect(await app.get("secret/login")).toMatchObject({ data: { password: btoa(password!) } });
  });

  charted(
    "follows what it looks up, and shows no value of a Secret",
    async ({ chart, app, expect, onTestFinished }) => {
      await app.share();
      onTestFinished(async () => void (await app.kubectl("delete", "namespace", app.namespace, "--wait=false")));
      await app.plant(secret("theirs", { key: "tangerine-42", user: "postgres" }));
      const key = '(lookup "v1" "Secret" .Release.Namespace "theirs").data.key';
      chart.write({
        "a.yaml": configMapText(
          "a",
          `data: {key: {{ ${key} | b64dec }}, raw: {{ ${key} }}, user: postgres, up: "{{ .Release.IsUpgrade }}"}`,
        ),
        "b.yaml": `{{ if .Values.fail }}{{ ${key} | b64dec | fail }}{{ end }}`,
      });
      const launch = await chart.deploy();
      await app.plant(secret("theirs", { key: "clementine-7" }));
      const upgrade = await chart.deploy();
      expect(await chart.data("configmap/a")).toMatchObject({ key: "clementine-7", up: "true" });
      const failed = await chart.plan(["fail=true"]);
      expect(failed.blockers).toMatchObject([{ code: "helm-failed" }]);
      const shown = JSON.stringify([
        launch,
        upgrade,
        failed,
        await compare(app.context, { from: `${app.name}@1`, to: app.name }),
      ]);
      for (const value of ["tangerine-42", "clementine-7"])
        for (const text of [value, btoa(value)]) expect(shown).not.toContain(text);
      expect(shown).toContain("user: postgres");
    },
  );

  charted("gets a release name that Helm takes", async ({ chart, app, expect }) => {
    app.name = app.namespace = app.name.padEnd(60, "x");
    await chart.write({ "a.yaml": configMap("a", { release: "{{ .Release.Name }}" }) }).deploy();
    expect((await chart.data("configmap/a")).release).toMatch(new RegExp(`^${app.name.slice(0, 44)}-\\w{8}$`));
  });

  confined("still finds the Secret that it rendered once and marked to be kept", async ({ app, expect }) => {
    const kept = secret(
      "key",
      { key: "{{ randAlphaNum 8 }}" },
      { metadata: { annotations: { "helm.sh/resource-policy": "keep" } } },
    );
    const chart = new ChartApp(app, join(app.folder, "chart")).write({
      "a.yaml": configMap("a"),
      "hook.yaml": when(
        ".Release.IsInstall",
        secret("hook", {}, { metadata: { annotations: { "helm.sh/hook": "pre-install" } } }),
      ),
      "key.yaml": when('not (lookup "v1" "Secret" .Release.Namespace "key")', kept),
    });
    await chart.deploy();
    const first = await chart.data("secret/key");
    for (const tag of [2, 3])
      expect(changed(await chart.deploy([`tag=${tag}`]))).toEqual({ "Secret/key": "keep", "Secret/hook": "keep" });
    expect(await chart.data("secret/key")).toEqual(first);
  });

  confined("finds through a server only what its environment may read", async ({ app, expect, onTestFinished }) => {
    const outside = `${app.name}-outside`;
    await kubectl(["create", "namespace", outside]);
    onTestFinished(async () => void (await kubectl(["delete", "namespace", outside, "--wait=false"])));
    for (const name of ["private", "open", "copied"])
      await kubectl(["-n", outside, "create", "secret", "generic", name, "--from-literal=key=value"]);
    const found = (kind: string, namespace: string, name: string) =>
      `{{ $found := lookup \`v1\` \`${kind}\` ${namespace} \`${name}\` }}{{ if $found.items }}{{ range $found.items }}{{ .metadata.name }} {{ end }}{{ else }}{{ dig \`metadata\` \`name\` \`\` $found }}{{ end }}`;
    const [home, away] = [".Release.Namespace", `\`${outside}\``];
    const chart = new ChartApp(app, join(app.folder, "chart")).write({
      "own.yaml": secret("own", {}),
      "a.yaml": configMap("a", {
        private: found("Secret", away, "private"),
        open: found("Secret", away, "open"),
        copied: found("Secret", home, "copied"),
        planted: found("Secret", home, "planted"),
        everywhere: found("Secret", "``", ""),
        key: found("Secret", `\`${app.context.store.namespace}\``, "offshoot-keys"),
        nodes: found("Node", "``", ""),
      }),
    });
    await app.configure({ copy: [`${outside}/secret/copied`] });
    const { warnings } = await chart.deploy();
    const nothing = { private: "", open: "", planted: "", everywhere: "", key: "", nodes: "" };
    expect(await chart.data("configmap/a")).toEqual({ ...nothing, copied: "copied" });
    expect(warnings).toMatchObject([
      { code: "lookup-not-allowed", fix: expect.stringContaining("-outside/Secret/open") },
    ]);

    await app.plant(secret("planted", {}));
    await app.configure({ allow: { objects: [`${outside}/Secret/open`, "*/Secret/offshoot-keys"] } });
    await chart.deploy([], commit("a"));
    expect(await chart.data("configmap/a")).toEqual({
      ...nothing,
      copied: "copied",
      open: "open",
      everywhere: expect.stringMatching(/^(own open|open own) $/),
    });
  });
});
