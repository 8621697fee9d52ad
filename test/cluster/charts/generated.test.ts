import { execFile } from "node:child_process";
import { createHash, createPrivateKey, X509Certificate } from "node:crypto";
import { promisify } from "node:util";
import { compareSync } from "bcryptjs";
import { describe } from "vitest";
import { locate } from "@/lib/programs/locate";
import { changeOf, type TestEnvironment } from "@/test/support/environment";
import { objectText } from "@/test/support/manifests";
import { deployment, job } from "@/test/support/objects";
import { changed, charted, commit } from "./chart-app";

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const secretText = (name: string, ...lines: string[]) =>
  `${objectText("v1", "Secret", name)}stringData:\n${lines.map((line) => `  ${line}\n`).join("")}`;

function web(annotations: Record<string, string> = {}, secret = "login") {
  const object = deployment("web", { envFrom: [{ secretRef: { name: secret } }] });
  object.spec.template.metadata.annotations = annotations;
  return object;
}

const annotationsOf = async (app: TestEnvironment) =>
  (await app.get("deployment/web")).spec.template.metadata.annotations;

const login = `{{- $password := randAlphaNum 16 }}
${secretText(
  "login",
  "password: {{ $password | quote }}",
  "url: postgres://app:{{ $password }}@{{ .Values.host }}/app",
  "digest: {{ print $password .Values.host | sha256sum | quote }}",
  "auth: {{ htpasswd .Values.user $password | quote }}",
  'cache: redis://:{{ uuidv4 | replace "-" "" }}@{{ .Values.host }}',
  "token: t{{ uuidv4 | sha256sum | trunc 12 }}",
)}`;

const tls = `{{- $ca := genCA "app" 30 }}{{ $leaf := genSignedCert .Values.host nil (list .Values.host) 30 $ca }}
${secretText("tls", "ca.crt: {{ $ca.Cert | quote }}", "tls.crt: {{ $leaf.Cert | quote }}", "tls.key: {{ $leaf.Key | quote }}")}`;

function describeTls(data: Record<string, string>) {
  const [ca, leaf] = [data["ca.crt"], data["tls.crt"]].map((pem) => new X509Certificate(pem!));
  const fits = leaf!.verify(ca!.publicKey) && leaf!.checkPrivateKey(createPrivateKey(data["tls.key"]!));
  return { names: leaf!.subjectAltName, fits };
}

describe.concurrent("what a chart makes up", () => {
  charted("stays, while all that is built from it follows its other inputs", async ({ chart, app, expect }) => {
    const checksum = "{{ include (print $.Template.BasePath `/login.yaml`) . | sha256sum }}";
    chart.write({ "login.yaml": login, "web.yaml": web({ "checksum/login": checksum }) }, { host: "db", user: "ann" });
    const launch = await chart.deploy();
    expect(launch.warnings).toEqual([]);
    expect(changeOf(launch, "Deployment/web").yaml).toContain("checksum/login: (generated)");
    const [first, stamps] = [await chart.data("secret/login"), await annotationsOf(app)];
    const { password } = first;

    const again = await chart.deploy([], commit("a"));
    expect([again.revision, changed(again)]).toEqual([1, {}]);

    expect(changed(await chart.deploy(["host=pooler"]))).toEqual({
      "Secret/login": "update",
      "Deployment/web": "update",
    });
    const moved = {
      ...first,
      cache: first.cache!.replace(/db$/, "pooler"),
      url: `postgres://app:${password}@pooler/app`,
      digest: sha256(`${password}pooler`),
    };
    expect(await chart.data("secret/login")).toEqual(moved);
    for (const [name, value] of Object.entries(await annotationsOf(app))) expect(value, name).not.toBe(stamps[name]);

    await app.kubectl("delete", "secret/login");
    await chart.deploy(["host=pooler", "user=bo"]);
    const renamed = await chart.data("secret/login");
    expect(renamed).toEqual({ ...moved, auth: expect.stringMatching(/^bo:/) });
    expect(compareSync(password!, renamed.auth!.slice(3))).toBe(true);

    await app.deploy([], {}, { files: undefined, revision: 1 });
    expect(await chart.data("secret/login")).toEqual(first);
  });

  charted("takes a password that was changed by hand to every place", async ({ chart, app, expect }) => {
    await chart.write({ "login.yaml": login, "web.yaml": web() }, { host: "db", user: "ann" }).deploy();
    const { token } = await chart.data("secret/login");
    await app.kubectl("patch", "secret/login", "-p", '{"stringData": {"password": "rotated"}}');
    expect(changed(await chart.deploy())).toMatchObject({ "Deployment/web": "update" });
    const data = await chart.data("secret/login");
    expect(data).toMatchObject({
      password: "rotated",
      url: "postgres://app:rotated@db/app",
      digest: sha256("rotateddb"),
      token,
    });
    expect(compareSync("rotated", data.auth!.slice(4))).toBe(true);
    expect(changed(await chart.deploy())).toEqual({});
  });

  charted("keeps its place when the chart's calls move", async ({ chart, expect }) => {
    const helper = '{{ define "secret" }}{{ randAlphaNum 12 }}{{ end }}';
    const lines = (keys: string[]) => keys.map((key) => `${key}: "{{ include "secret" . }}"`);
    const hashed = (keys: string[]) => keys.map((key) => `${key}-hash: "{{ include "secret" . | sha256sum }}"`);
    const ini = (keys: string[]) => `ini: "${keys.map((key) => `${key}={{ include "secret" . }}`).join("\\n")}"`;
    const write = (keys: string[]) =>
      chart.write({ "_helpers.tpl": helper, "a.yaml": secretText("keys", ...lines(keys), ...hashed(keys), ini(keys)) });
    await write(["b", "c"]).deploy();
    const { ini: before, ...first } = await chart.data("secret/keys");
    await write(["a", "c", "b"]).deploy();
    const { ini: after, ...second } = await chart.data("secret/keys");
    expect(second).toMatchObject(first);
    expect(after!.split("\n")).toEqual(expect.arrayContaining(before!.split("\n")));
    expect(new Set(Object.values(second)).size).toBe(6);
  });

  charted("that is cut or hashed stays with its item when another is added", async ({ chart, expect }) => {
    const line =
      "{{- range .Values.users }}\n  {{ . }}: {{ . }}:{{ randAlphaNum 32 | trunc 12 }}@{{ $.Values.host }}\n{{- end }}";
    await chart.write({ "a.yaml": secretText("users") + line }, { users: ["bo"], host: "db" }).deploy();
    const password = (url?: string) => /:(\w{12})@/.exec(url!)![1];
    const first = password((await chart.data("secret/users")).bo);
    await chart.deploy(["users={ann,bo}"]);
    const added = password((await chart.data("secret/users")).ann);
    expect(added).not.toBe(first);
    await chart.deploy(["users={ann,bo}", "host=db2"]);
    expect(await chart.data("secret/users")).toEqual({ ann: `ann:${added}@db2`, bo: `bo:${first}@db2` });
  });

  charted("is kept inside `tpl`, and in a name", async ({ chart, app, expect }) => {
    const settings = `${objectText("v1", "ConfigMap", "run-{{ randAlpha 6 | lower }}")}data:
  line: {{ tpl (.Values.line) . | quote }}
  port: "{{ randInt 2000 60000 }}"
  keys: {{ keys .Values | join "," }}`;
    chart.write({ "a.yaml": settings }, { line: "{{ randAlphaNum 9 }} for {{ .Values.a }}", a: 1, b: 1, c: 1, d: 1 });
    const launch = await chart.deploy();
    const label = `configmap/${launch.changes.find(({ kind }) => kind === "ConfigMap")!.name}`;
    expect(launch.changes.map(({ yaml }) => yaml).join()).toContain("line: (generated) for 1");
    const first = await chart.data(label);
    expect(Object.values(changed(await chart.deploy(["a=2"])))).toEqual(["update"]);
    expect((await app.get(label)).data).toEqual({
      ...first,
      keys: "a,b,c,d,line",
      line: first.line!.replace(/1$/, "2"),
    });
  });

  charted("gives a new host a new certificate, from the same authority", async ({ chart, expect }) => {
    await chart.write({ "tls.yaml": tls }, { host: "a.test" }).deploy();
    const first = await chart.data("secret/tls");
    expect(changed(await chart.deploy(["other=1"]))).toEqual({});
    await chart.deploy(["host=b.test"]);
    const second = await chart.data("secret/tls");
    expect([describeTls(second), second["ca.crt"]]).toEqual([{ names: "DNS:b.test", fits: true }, first["ca.crt"]]);

    const later = Date.now() + 28 * 86_400_000;
    chart.app.context = { ...chart.app.context, clock: { now: () => later } };
    await chart.deploy(["host=b.test"]);
    const renewed = await chart.data("secret/tls");
    expect([describeTls(renewed).fits, renewed["ca.crt"] === first["ca.crt"]]).toEqual([true, false]);
  });

  charted("restarts pods and runs Jobs on a new commit, if that is what it is for", async ({ chart, app, expect }) => {
    const annotations = {
      roll: "{{ randAlphaNum 5 }}",
      at: "{{ now | date `15:04:05.000` }}",
      mixed: "{{ uuidv4 | trunc 8 }}",
    };
    chart.write({ "web.yaml": web(annotations), "job.yaml": job("migrate-{{ randAlphaNum 5 | lower }}") });
    await chart.deploy([], commit("a"));
    const first = await annotationsOf(app);
    expect(changed(await chart.deploy([], commit("a")))).toEqual({});
    expect(changed(await chart.deploy(["other=1"], commit("a")))).toEqual({});
    expect(Object.values(changed(await chart.deploy([], commit("b")))).sort()).toEqual(["create", "delete", "update"]);
    const second = await annotationsOf(app);
    for (const name of Object.keys(annotations)) expect(second[name], name).not.toBe(first[name]);
    expect(changed(await chart.deploy([], commit("b")))).toEqual({});
  });

  charted(
    "is taken over from a Helm release, and follows its inputs from then on",
    async ({ chart, app, expect, onTestFinished }) => {
      await app.share();
      onTestFinished(async () => void (await app.kubectl("delete", "namespace", app.namespace, "--wait=false")));
      const revision = `${objectText("v1", "ConfigMap", "release")}data: {is: "{{ .Release.IsUpgrade }} {{ .Release.Revision }}"}`;
      chart.write(
        {
          "login.yaml": login,
          "tls.yaml": tls,
          "release.yaml": revision,
          "ca.yaml": secretText("ca", 'crt: {{ (genCA "unrelated" 30).Cert | quote }}'),
        },
        { host: "db", user: "ann" },
      );
      const { helm } = await locate(["helm"]);
      await promisify(execFile)(helm, ["install", app.name, chart.folder, "-n", app.namespace]);
      const read = () => Promise.all([chart.data("secret/login"), chart.data("secret/tls"), chart.data("secret/ca")]);
      const first = await read();
      await chart.deploy([], { options: { adopt: true } });
      expect(await read()).toEqual(first);
      expect(await chart.data("configmap/release")).toEqual({ is: "true 2" });

      await chart.deploy(["host=other"]);
      const [data, certificates, unrelated] = await read();
      expect(unrelated).toEqual(first[2]);
      const { password } = first[0];
      expect(data).toEqual({
        ...first[0],
        cache: first[0].cache!.replace(/db$/, "other"),
        url: `postgres://app:${password}@other/app`,
        digest: sha256(`${password}other`),
      });
      expect(describeTls(certificates)).toEqual({ names: "DNS:other", fits: true });
    },
  );

  charted("is kept from a revision that does not say how it was drawn", async ({ chart, app, expect }) => {
    const seed = `{{ if .Release.IsInstall }}${JSON.stringify(job("seed"))}{{ end }}`;
    chart.write(
      { "login.yaml": login, "tls.yaml": tls, "web.yaml": web(), "seed.yaml": seed },
      { host: "db", user: "ann" },
    );
    await chart.deploy();
    const first = await chart.data("secret/login");
    const { store } = app.context;
    const record = await app.record();
    const { release, ...stored } = (await store.revisions.read(record))!;
    const manifests = stored.manifests.map(({ generation, ...manifest }) => manifest);
    await store.revisions.write(record.name, { ...stored, manifests, revision: 2 });
    await store.update(app.name, (current) => ({ ...current, revision: 2 }));

    expect(changed(await chart.deploy())).toEqual({});
    expect(changed(await chart.deploy(["user=bo", "host=db2"]))).toEqual({
      "Secret/login": "update",
      "Deployment/web": "update",
      "Job/seed": "delete",
      "Secret/tls": "update",
    });
    const data = await chart.data("secret/login");
    expect(data).toEqual({
      ...first,
      url: first.url!.replace("@db", "@db2"),
      cache: `${first.cache}2`,
      digest: sha256(`${first.password}db2`),
      auth: expect.stringMatching(/^bo:/),
    });
    expect(compareSync(first.password!, data.auth!.slice(3))).toBe(true);
  });
});
