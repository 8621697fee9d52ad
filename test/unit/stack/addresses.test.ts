import { describe, expect, it } from "vitest";
import { placeInNamespace } from "@/lib/stack/prepare/namespaces";
import { configMap, deployment, env, object, service } from "@/test/support/objects";

async function move(objects: any[], namespace: string | null = "staging") {
  const scoped = [service("db"), ...objects].map((item) => ({
    namespaced: true,
    manifest: {
      object: { ...item, metadata: { ...item.metadata, namespace: namespace ?? undefined } },
      file: "app.yaml",
      lineOf: () => 1,
    },
  }));
  const home = { namespace: "review", controlNamespace: "offshoot-system" };
  const { manifests, warnings } = await placeInNamespace(scoped, home, { kinds: [], namespaces: [] });
  const left = warnings.filter(({ code }) => code === "address-not-moved").map(({ message }) => message);
  return { objects: manifests.slice(1).map((each): any => each.object), left };
}

const secretOf = (data: Record<string, string>) =>
  object("v1", "Secret", "login", { data: Object.fromEntries(Object.entries(data).map(([k, v]) => [k, btoa(v)])) });

describe("an address of a Service that moves", () => {
  it.each([
    "db.@",
    "db.@:5432",
    "db.@.svc",
    "DB.@.svc.cluster.local.",
    "db.@.svc.corp.example",
    "postgres://app:pw%40db.@/app?ssl=off",
    "next=http%3A%2F%2Fdb.@%3A80",
    "db-0.db.@:5432,db-1.db.@:5432",
    "db-1.db.@",
    "$(POD_NAME).db.@",
    "_pg._tcp.db.@.svc",
    "mysql -hdb.@ -e 'select 1'",
    "${DB_HOST:-db.@}",
    'host: db.@\nreplica: "db.@"\n',
    '{"hosts":"a\\ndb.@"}',
    "Server=db.@;Port=5432",
  ])("moves with it in %j", async (text) => {
    const { objects, left } = await move([configMap("a", { text: text.replaceAll("@", "staging") })]);
    expect([objects[0].data.text, left]).toEqual([text.replaceAll("@", "review"), []]);
  });

  it.each([
    "db.staging.example.com",
    "db.staging-eu:5432",
    "db.staging.svcs",
    "/etc/app/db.staging",
    "config.db.staging",
    "db.staging=true",
    "db.staging: true",
    ".env.staging",
    "staging",
  ])("is not seen in %j", async (text) => {
    const { objects, left } = await move([configMap("a", { text })]);
    expect([objects[0].data.text, left]).toEqual([text, []]);
  });

  it("moves in variables, commands, probes, annotations, Secrets, aliases and custom objects", async () => {
    const build = (at: string, alias: string) => [
      deployment("web", {
        ...env({ DB: `db.${at}:5432`, MAIN: `main-rw.${at}.svc` }),
        command: ["wait-for", `db.${at}`],
        args: [`--db=db.${at}`],
        readinessProbe: { tcpSocket: { host: `db.${at}`, port: 5432 } },
      }),
      configMap("a", {}, { metadata: { annotations: { "example.com/auth-url": `http://db.${at}.svc/auth` } } }),
      secretOf({ url: `postgres://app:\xff@db.${at}/app` }),
      service("alias", { type: "ExternalName", externalName: alias }),
      object("postgresql.cnpg.io/v1", "Cluster", "main"),
      object("cert-manager.io/v1", "Certificate", "db", { spec: { dnsNames: [`db.${at}`, `*.db.${at}.svc`] } }),
      object("gateway.networking.k8s.io/v1", "HTTPRoute", "db", {
        spec: { rules: [{ backendRefs: [{ name: "db", namespace: at }] }] },
      }),
    ];
    const { objects, left } = await move(build("staging", "db.staging"));
    expect(objects).toMatchObject(build("review", "db.review.svc.cluster.local"));
    expect(left).toEqual([]);
  });

  it("is not seen in a name, a label, a path or an Ingress's host", async () => {
    const written = [
      configMap("db.staging", {}, { metadata: { labels: { tier: "db.staging" } } }),
      deployment("web", { envFrom: [{ configMapRef: { name: "db.staging" } }] }),
      object("networking.k8s.io/v1", "Ingress", "web", { spec: { rules: [{ host: "db.staging" }] } }),
    ];
    expect(await move(written)).toMatchObject({ objects: written, left: [] });
  });
});

describe("what still points into the old namespace", () => {
  it("is named, and nothing else of a Secret is", async () => {
    const written = [
      deployment("web", env({ MAIL: "smtp://mail.staging.svc:25", OLD: "my-db.staging", WATCH_NAMESPACE: "staging" })),
      secretOf({
        url: "amqp://app:tangerine@queue.staging/",
        password: "tangerine.staging",
        store: "\0db.staging.svc",
      }),
    ];
    const { objects, left } = await move(written);
    expect(objects).toMatchObject(written);
    const variable = (name: string) => `spec.template.spec.containers[name=app].env[name=${name}].value`;
    expect(left).toEqual([
      `${variable("MAIL")} in Deployment/web still points into the namespace staging: mail.staging.svc.`,
      `${variable("OLD")} in Deployment/web still points into the namespace staging: my-db.staging.`,
      `${variable("WATCH_NAMESPACE")} in Deployment/web still names the namespace staging.`,
      "data.url in Secret/login still points into the namespace staging: queue.staging.",
      "data.password in Secret/login still points into the namespace staging.",
      "data.store in Secret/login still points into the namespace staging: db.staging.svc.",
    ]);
  });

  it("is named also when the manifests have no namespace, if they have a Service of that name", async () => {
    const { left } = await move([configMap("a", { db: "db.staging.svc", mail: "mail.shared.svc" })], null);
    expect(left).toEqual([expect.stringContaining("data.db in ConfigMap/a points at db.staging.svc")]);
  });
});
