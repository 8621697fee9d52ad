import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Credentials } from "@/lib/access/credentials";
import { Ledger } from "@/lib/access/ledger";
import type { Context } from "@/lib/operations/context";
import { connect } from "@/lib/kube/cluster";
import type { Command } from "@/lib/model/request";
import type { Offshoot } from "@/lib/model/service";
import { Projects } from "@/lib/config/projects";
import { directOffshoot } from "@/lib/service/offshoot";
import { FORMAT } from "@/lib/store/document-kind";
import { Store } from "@/lib/store/store";
import { actionsOf, testContext } from "@/test/support/environment";
import { eventually, kubectl } from "@/test/support/kubectl";
import { loadObjects } from "./load";
import { chartRequest, FIXTURES, openEverything, removeNamespaces, type Saved } from "./saved";

const folders = readdirSync(FIXTURES);

test("the format that this version writes has fixtures, which `npm run fixtures` saves", () => {
  expect(folders).toContainEqual(expect.stringMatching(`^format-${FORMAT}-`));
});

describe.for(folders)("what was stored as %s", (folder) => {
  const read = (file: string) => readFileSync(join(FIXTURES, folder, file), "utf8");
  const { savedAt, prefix, tokenDigits, objects }: Saved = JSON.parse(read("cluster.json"));
  const named = (role: string) => `${prefix}-${role}`;
  const get = (namespace: string, object: string, path: string) =>
    kubectl(["-n", named(namespace), "get", object, "-o", `jsonpath={${path}}`]);
  let context: Context, offshoot: Offshoot, withNewUids: (text: string) => string;

  async function run(command: Command) {
    const result = await offshoot.run(command, { wait: "applied" });
    expect(result.problems).toEqual([]);
    return result;
  }

  beforeAll(async () => {
    await removeNamespaces(prefix, true);
    withNewUids = await loadObjects(objects);
    const [cluster, loadedAt] = [connect(), Date.now()];
    const projects = await Projects.load(join(FIXTURES, folder, "offshoot.yaml"));
    // The upgrade happens a moment after the fixtures were saved, so that nothing in them has run out.
    const clock = { now: () => savedAt + Date.now() - loadedAt };
    context = testContext({ cluster, store: new Store(cluster, named("control")), projects, clock });
    offshoot = directOffshoot(context, context.actor, context.signal);
  });
  afterAll(() => removeNamespaces(prefix, false));

  test("opens with every field that it had", async () => {
    expect(await openEverything(context)).toMatchObject(JSON.parse(withNewUids(read("opened.json"))));
  });

  test("lets its token in, with the same rights", async () => {
    const trust = { signIn: undefined, adminToken: undefined, starter: context.actor, ledger: new Ledger(context) };
    const proof = { authorization: `Bearer offshoot_${tokenDigits}`, session: undefined, address: "127.0.0.1" };
    const { name, rights } = await new Credentials({ ...context, ...trust }).require(proof);
    expect([name, rights.role, rights.projects]).toEqual(["token:pipeline", null, { shop: "developer" }]);
  });

  test("is listed", async () => {
    const { items } = await offshoot.list({});
    expect(Object.fromEntries(items.map(({ name, status }) => [name.slice(prefix.length + 1), status]))).toMatchObject({
      app: expect.stringMatching(/ready|deploying/),
      asleep: "sleeping",
      branch: "ready",
      chart: "ready",
      guest: "ready",
    });
    expect(await offshoot.status(named("gone"))).toMatchObject({ status: "deleted" });
  });

  test("has not drifted, and the same deploy restarts nothing and seeds nothing again", async () => {
    for (const name of ["app", "chart", "guest"].map(named)) {
      expect((await offshoot.drift(name)).items).toEqual([]);
      const { changes, blockers } = await offshoot.plan({ name, options: { prune: false } });
      expect([...blockers, ...changes.filter(({ action }) => !/unchanged|keep/.test(action))]).toEqual([]);
    }
  });

  test("is migrated by its next deploy, which restarts nothing and draws no new password", async () => {
    const kept = () =>
      Promise.all([get("app", "deployment/web", ".spec.template"), get("shared", "secret/made-up", ".data.key")]);
    const before = await kept();
    await run({ type: "deploy", request: { name: named("app"), options: { prune: false } } });
    await run({ type: "deploy", request: chartRequest(prefix, "large") });
    expect(atob(await get("shared", "secret/made-up", ".data.size"))).toBe("large");
    expect(await kept()).toEqual(before);
    for (const name of ["app", "chart"].map(named))
      expect(await get("control", `configmap/offshoot-env-${name}`, ".data.format")).toBe(String(FORMAT));
  });

  test("has its tokens, brake, notes, inboxes and bulk actions migrated whole when they are next written", async () => {
    const { store } = context;
    const before = await openEverything(context);
    const keys = (holds: string) =>
      objects.flatMap(({ metadata }) => new RegExp(`^offshoot-${holds}-(.+)`).exec(metadata.name)?.[1] ?? []);
    await Promise.all([
      store.access.update((access) => ({ ...access, signedOut: [...access.signedOut, { session: "new", until: 0 }] })),
      store.brake.update((brake) => ({ ...brake, announced: "new" })),
      ...keys("branch").map((key) => store.branchNotes.update(key, (note) => ({ ...note!, owner: "new" }))),
      ...keys("inbox").map((key) => store.inboxes.update(key, (items) => [...items!, items![0]!])),
      ...keys("bulk").map((key) => store.bulks.update(key, (bulk) => ({ ...bulk!, reason: "new" }))),
    ]);

    before.access.signedOut.push({ session: "new", until: 0 });
    before.brake.announced = "new";
    for (const note of before.branches) note.owner = "new";
    before.inboxes.push(before.inboxes[0]);
    for (const bulk of before.bulks) bulk.reason = "new";
    expect(await openEverything(context)).toEqual(before);
    const those = ["configmaps,secrets", "-l", "offshoot.dev/holds in (access,brake,branch,inbox,bulk)", "-o", "json"];
    const { items } = JSON.parse(await kubectl(["-n", store.namespace, "get", ...those]));
    const formats = items.map(({ kind, data }: any) => (kind === "Secret" ? atob(data.format) : data.format));
    expect(new Set(formats)).toEqual(new Set([String(FORMAT)]));
  });

  test("rolls back to a revision in several chunks, and is redeployed", async () => {
    const name = named("app");
    const rolledBack = await run({ type: "deploy", request: { name, revision: 2 } });
    expect(rolledBack).toMatchObject({ revision: 4, commit: "b".repeat(40) });
    expect(await get("app", "configmap/settings", ".data.greeting")).toBe("こんにちは");
    expect(atob(await get("app", "secret/keys", ".data.payment"))).toBe("made-up-key");
    expect(actionsOf(await run({ type: "redeploy", name }))).toMatchObject({ "Deployment/web": "update" });
  });

  test("wakes with the replicas that it had", async () => {
    await run({ type: "wake", name: named("asleep") });
    expect(await get("shared", "deployment/shop", ".spec.replicas")).toBe("2");
  });

  test("is waited for where it holds a Lease", async () => {
    const holders: unknown[] = [];
    // A Lease expires 13 s after this process first saw its version, which an earlier test has.
    await kubectl(["-n", named("control"), "annotate", "lease", `offshoot-env-${named("killed")}`, "renewed=now"]);
    const teardown = offshoot.run(
      { type: "teardown", name: named("killed") },
      { wait: "applied", onProgress: (progress) => progress.type === "queued" && holders.push(progress.holder) },
    );
    await eventually(() => expect(holders).toContain("token:pipeline"));
    await kubectl(["-n", named("control"), "delete", "lease", `offshoot-env-${named("killed")}`, "--ignore-not-found"]);
    expect((await teardown).problems).toEqual([]);
  });

  test("is torn down, and puts back what it had patched", async () => {
    const left = (await context.store.heads()).filter(({ intent }) => intent !== "deleted");
    await Promise.all(left.map(({ name }) => run({ type: "teardown", name })));
    expect(await get("shared", "configmap/patched", ".data.mode")).toBe("theirs");
    expect(await get("app", `namespace/${named("app")}`, ".status.phase")).toBe("Terminating");
    const owned = ["get", "configmaps,secrets,deployments,statefulsets,jobs", "-l", "offshoot.dev/id", "-o", "name"];
    await eventually(async () => expect(await kubectl(["-n", named("shared"), ...owned])).toBe(""));
  });
});
