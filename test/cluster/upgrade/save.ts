import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { format } from "prettier";
import { expect, onTestFinished, test } from "vitest";
import { Ledger } from "@/lib/access/ledger";
import { approveLogin } from "@/lib/access/logins";
import { httpOffshoot } from "@/lib/client/http";
import { connect } from "@/lib/kube/cluster";
import { parseDuration } from "@/lib/model/duration";
import type { DeployRequest } from "@/lib/model/request";
import type { Offshoot } from "@/lib/model/service";
import { Projects } from "@/lib/config/projects";
import { directOffshoot } from "@/lib/service/offshoot";
import { ActivityLog } from "@/lib/store/activity";
import { FORMAT } from "@/lib/store/document-kind";
import { Store } from "@/lib/store/store";
import { testContext } from "@/test/support/environment";
import { forgeSecrets, LocalForge } from "@/test/support/forge/local-forge";
import { TRAEFIK_GATE } from "@/test/support/gate";
import { eventually, kubectl } from "@/test/support/kubectl";
import { annotated, configMap, deployment, job, secret, statefulSet } from "@/test/support/objects";
import { startServer } from "@/test/support/server";
import { chartRequest, FIXTURES, namespacesOf, openEverything, removeNamespaces, type Saved } from "./saved";
import { ticketsProject } from "./tickets";

const changelog = readFileSync(join(FIXTURES, "../../../CHANGELOG.md"), "utf8");
const [, version = "", unreleased] = /^## (\S+)( \(unreleased\))?/m.exec(changelog) ?? [];
const prefix = `v${version.replaceAll(".", "-")}`;
const folder = join(FIXTURES, `format-${FORMAT}-${prefix}`);
const [control, shared] = namespacesOf(prefix) as [string, string];
const named = (role: string) => `${prefix}-${role}`;

const config = {
  expiry: { brake: { share: "10%" } },
  projects: {
    shop: {
      source: { directory: "." },
      url: "https://${ENVIRONMENT}.review.example.com",
      namespaceLabels: { purpose: "review" },
      parameters: { GREETING: { default: "hello" }, PAYMENT_KEY: { type: "secret", default: "made-up-key" } },
      copy: ["secret/registry-login"],
    },
  },
};

const asFiles = (objects: object[]) => [
  { path: "app.yaml", text: objects.map((object) => JSON.stringify(object, null, 1)).join("\n---\n") },
];
const plant = (namespace: string, object: object) =>
  kubectl(["-n", namespace, "apply", "-f", "-"], JSON.stringify(object));
const deploy = (offshoot: Offshoot, request: DeployRequest) =>
  offshoot.run({ type: "deploy", request }, { wait: "ready" });
const tenant = (role: string, objects: object[]) => ({ name: named(role), namespace: shared, files: asFiles(objects) });

/** Three revisions of a project's environment, the last a rollback, with a namespace of its own and a hold. */
async function launchApp(offshoot: Offshoot) {
  const envFrom = [{ configMapRef: { name: "settings" } }, { secretRef: { name: "keys" } }];
  const files = asFiles([
    configMap("settings", { greeting: "${GREETING}" }),
    secret("keys", { payment: "${PAYMENT_KEY}" }),
    deployment("web", { imagePullPolicy: "Always", envFrom }),
    job("seed", {}, { ttlSecondsAfterFinished: 1 }),
  ]);
  const name = named("app");
  const app = { name, project: "shop", branch: "fix/größe", files, labels: { team: "checkout" }, ttl: "3d" };
  await deploy(offshoot, { ...app, commit: "a".repeat(40) });
  await deploy(offshoot, { ...app, commit: "b".repeat(40), parameters: { GREETING: "こんにちは" } });
  await deploy(offshoot, { name, revision: 1 });
  await offshoot.hold(name, { reason: "Testing checkout" });
  await eventually(async () => expect(await kubectl(["-n", name, "get", "jobs", "-o", "name"])).toBe(""));
}

async function launchAsleep(offshoot: Offshoot) {
  const { environment: name } = await deploy(
    offshoot,
    tenant("asleep", [deployment("shop", {}, { replicas: 2 }), statefulSet("db")]),
  );
  await offshoot.hold(name, { reason: "Shared by everyone", pin: true });
  await offshoot.run({ type: "sleep", name, request: { reason: "Back on Monday" } }, { wait: "ready" });
}

/** It patches one object, has adopted another, and keeps one that has left its manifests. */
async function launchGuest(offshoot: Offshoot) {
  await plant(shared, configMap("patched", { mode: "theirs" }));
  await plant(shared, configMap("adopted"));
  const objects = [
    annotated(configMap("patched", { mode: "ours" }), { "offshoot.dev/mode": "patch" }),
    configMap("adopted"),
  ];
  await deploy(offshoot, { ...tenant("guest", [...objects, configMap("kept")]), options: { adopt: true } });
  await deploy(offshoot, { ...tenant("guest", objects), options: { prune: false }, ttl: "1h" });
}

async function launchChart(offshoot: Offshoot) {
  await deploy(offshoot, { ...chartRequest(prefix, "small"), ttl: "1h" });
}

/** One has failed, one is torn down by a bulk action, and a finalizer holds the teardown of a third. */
async function launchUnlucky(offshoot: Offshoot) {
  const auth = deployment("auth", { envFrom: [{ secretRef: { name: "missing" } }] });
  await deploy(offshoot, { ...tenant("failed", [auth]), ttl: "1h" });

  await deploy(offshoot, { ...tenant("gone", [configMap("gone")]), project: "shop", parameters: { GREETING: "bye" } });
  const { items } = await offshoot.reviewBulk({ type: "teardown", names: [named("gone")] });
  const stamps = items.map(({ name, stamp }) => ({ name, stamp: stamp! }));
  const { id } = await offshoot.startBulk({ type: "teardown", items: stamps, reason: "Merged" });
  await eventually(async () => expect((await offshoot.bulkAction(id)).endedAt).not.toBeNull());

  await deploy(
    offshoot,
    tenant("deleting", [configMap("stuck", {}, { metadata: { finalizers: ["example.com/wait"] } })]),
  );
  await offshoot.run({ type: "teardown", name: named("deleting") }, { wait: "applied" });
}

/** A server launches two projects, measures usage and hears of a push. Then it is killed in the middle of another launch. */
async function serveAndDie(scratch: string, token: string, store: Store) {
  const files = { "app.yaml": JSON.stringify(configMap("${ENVIRONMENT}")) };
  const forge = await LocalForge.start("gitlab", files);
  const path = join(scratch, "served.yaml");
  const tickets = await ticketsProject(prefix);
  const projects = { shop: forge.project({ poll: "1d" }, { namespace: shared }), tickets: tickets.project };
  writeFileSync(path, JSON.stringify({ projects, gate: TRAEFIK_GATE }));
  const env = { ...forgeSecrets, OFFSHOOT_NAMESPACE: control, XDG_CACHE_HOME: scratch };
  const server = await startServer({ config: path, env: { ...env, OFFSHOOT_URL: "https://offshoot.example.com" } });
  const offshoot = httpOffshoot({ baseUrl: server.origin, token });
  forge.webhook = `${server.origin}/api/v1/webhooks/shop`;
  await tickets.launch(httpOffshoot({ baseUrl: server.origin, token: server.token }));
  await eventually(async () => expect(await store.usage.list()).not.toEqual([]));

  const first = forge.push("fix/login");
  forge.setPipeline(first, "success");
  await forge.deliver(forge.open(first.branch, { title: "Mend the login" }));
  await deploy(offshoot, { name: named("branch"), project: "shop", branch: first.branch });
  await eventually(() => expect(forge.comments).toHaveLength(1));
  const second = forge.push(first.branch);
  forge.setPipeline(second, "running");
  await forge.deliver(second);
  await eventually(async () => expect((await offshoot.status(named("branch"))).pending).toBeTruthy());

  const waiting = annotated(job("migrate", { envFrom: [{ configMapRef: { name: "never" } }] }), {
    "helm.sh/hook": "pre-install",
  });
  const request = { name: named("killed"), project: "shop", branch: "main", options: { failFast: false } };
  await offshoot.start({ type: "deploy", request: { ...request, files: asFiles([waiting, configMap("unwritten")]) } });
  await eventually(() => kubectl(["-n", shared, "get", "job", "migrate"]));
  await server.stop("SIGKILL");
  forge.close();
}

async function objectsInCluster() {
  const get = async (...args: string[]) =>
    JSON.parse(await kubectl(["get", ...args, "-o", "json", "--show-managed-fields"])).items;
  const kinds = "configmaps,secrets,leases,deployments,statefulsets,jobs,ingresses";
  const lists = namespacesOf(prefix).map((namespace) => get(kinds, "-n", namespace));
  const all = await Promise.all([get("namespaces", ...namespacesOf(prefix)), ...lists]);
  return all.flat().filter(({ metadata }) => metadata.name !== "kube-root-ca.crt");
}

test("saves what this version stores", async () => {
  const isFinal = existsSync(folder) && !unreleased;
  expect(isFinal, "A released version's fixtures are never made again. Start the next one's changelog first").toBe(
    false,
  );
  const scratch = mkdtempSync(join(tmpdir(), "offshoot-fixtures-"));
  await removeNamespaces(prefix, true);
  onTestFinished(async () => {
    rmSync(scratch, { recursive: true });
    await removeNamespaces(prefix, false);
    await kubectl(["-n", shared, "patch", "configmap", "stuck", "-p", '{"metadata":{"finalizers":null}}']);
  });
  for (const namespace of [control, shared]) await kubectl(["create", "namespace", namespace]);
  await plant(control, secret("registry-login", { login: "made-up-login" }));
  writeFileSync(join(scratch, "offshoot.yaml"), JSON.stringify(config));

  let offset = 0;
  const cluster = connect();
  const store = new Store(cluster, control, new ActivityLog(cluster, control, { lines: 12, archives: 200 }));
  const projects = await Projects.load(join(scratch, "offshoot.yaml"));
  const context = testContext({ cluster, store, projects, clock: { now: () => Date.now() + offset } });
  const offshoot = directOffshoot(context, { name: "developer@example.com", id: "developer" }, context.signal);

  await Promise.all([launchApp, launchAsleep, launchGuest, launchChart, launchUnlucky].map((each) => each(offshoot)));
  const token = await offshoot.createToken({ name: "pipeline", role: "developer", projects: ["shop"] });
  await new Ledger(context).signOut("a-session", Date.now() + parseDuration("1d"));
  await serveAndDie(scratch, token.secret, store);
  const session = { realm: "made-up", until: Date.now() + parseDuration("1d"), content: { session: "another" } };
  await approveLogin({ ...context, actor: { ...context.actor, session } }, "BCDF-GHJK");
  // A clock that jumps sets the brake.
  offset = parseDuration("20d");
  expect((await offshoot.expiryPass()).brake).not.toBeNull();

  const opened = await openEverything(context);
  const tokenDigits = token.secret.replace("offshoot_", "");
  const saved: Saved = { savedAt: Date.now(), prefix, tokenDigits, objects: await objectsInCluster() };
  const names = saved.objects.map(({ metadata }) => metadata.name);
  expect(names).toEqual(expect.arrayContaining([`offshoot-rev-${named("app")}.1.1`, "offshoot-activity-000001"]));
  expect(saved.objects.some(({ binaryData }) => binaryData?.["record.json.br"])).toBe(true);
  for (const field of ["components", "routes", "checks", "tests", "jobRun", "shares", "env", "gate", "clone", "logins"])
    expect(JSON.stringify(opened)).toContain(`"${field}":`);
  for (const path of [tmpdir(), process.cwd()]) expect(JSON.stringify([opened, saved])).not.toContain(path);

  mkdirSync(folder, { recursive: true });
  for (const [file, value] of Object.entries({ "cluster.json": saved, "opened.json": opened, "offshoot.yaml": config }))
    writeFileSync(join(folder, file), await format(JSON.stringify(value), { parser: "json", printWidth: 200 }));
});
