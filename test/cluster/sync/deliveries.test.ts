import { request as post } from "node:http";
import { describe, expect, test } from "vitest";
import { statusesOn } from "@/test/support/forge/state";
import { eventually } from "@/test/support/kubectl";
import { PUBLIC_URL, settings, Site, workload } from "./fixture";

// The timer never comes, so all that happens here is a delivery's doing.
const site = new Site();
const poll = "1d";
const noToken = { poll, tokenEnv: undefined };

const layouts = {
  "a plain folder": { "deploy/app.yaml": settings("hello"), "deploy/web.yaml": workload("nginx:1.27") },
  "a Kustomization": {
    "deploy/app.yaml": settings("hello"),
    "deploy/kustomization.yaml": "resources: [app.yaml]\n",
  },
  "a Helm chart": {
    "deploy/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "deploy/values.yaml": "greeting: hello\n",
    "deploy/templates/app.yaml": `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "{{ .Release.Name }}"}\ndata: {greeting: "{{ .Values.greeting }}", dataset: "{{ .Values.dataset }}"}\n`,
  },
};

for (const [type, layout] of [
  ["gitlab", "a plain folder"],
  ["github", "a plain folder"],
  ["gitlab", "a Kustomization"],
  ["github", "a Helm chart"],
] as const) {
  const isChart = layout === "a Helm chart";
  const project = {
    manifests: "deploy",
    url: "https://${ENVIRONMENT}.review.example.com",
    parameters: { DATASET: { options: ["small", "full"], default: "small" } },
    ...(isChart && { helm: { values: { dataset: "${DATASET}" } } }),
  };
  const shop = site.shop(type, { poll }, project, layouts[layout]);

  test.concurrent(
    `on ${type}, a request's link launches ${layout}, a built push updates it, and merging removes it`,
    async () => {
      const { forge, offshoot } = shop;
      const first = forge.push("fix/Login#2");
      const { request } = forge.open(first.branch, { title: "Mend the login" });
      forge.setPipeline(first, "success");

      const { items } = await offshoot.branches(shop.project, `${forge.link(request)}/diffs?view=inline`);
      expect(items).toMatchObject([{ name: first.branch, commit: first.commit, request: { title: "Mend the login" } }]);
      expect(await offshoot.pipeline(shop.project, first)).toMatchObject({ state: "built" });
      const { environment, url } = await shop.deploy({ branch: items[0]!.name, parameters: { DATASET: "full" } });
      await shop.becomes(environment, { status: "ready", request: { number: 1, url: forge.link(request) } });
      const comment = await shop.commentSays(`**Ready** at \`${first.commit.slice(0, 7)}\``);
      expect(comment.body).toContain(`[Open the app](${PUBLIC_URL}/go/${environment}) · [Direct address](${url}/)`);
      const status = { name: `offshoot/${environment}`, state: "success", url: `${PUBLIC_URL}/go/${environment}` };
      await eventually(() => expect(statusesOn(forge, first.commit)).toMatchObject([status]));

      const second = forge.push(
        first.branch,
        isChart ? { "deploy/values.yaml": "greeting: again\n" } : { "deploy/app.yaml": settings("again") },
      );
      forge.setPipeline(second, "running");
      expect(await shop.deliver(second)).toMatchObject({ outcome: "pending", environment });
      await shop.becomes(environment, {
        commit: first.commit,
        pending: { commit: second.commit, pipeline: { state: "building" } },
      });
      expect(await shop.deliver(forge.setPipeline(second, "success"))).toMatchObject({ outcome: "deployed" });
      expect(await shop.data(environment)).toMatchObject({ greeting: "again", dataset: "full" });
      expect(await shop.commentSays(`**Ready** at \`${second.commit.slice(0, 7)}\``)).toMatchObject({ id: comment.id });
      expect(await offshoot.status(environment)).not.toHaveProperty("pending");

      expect(await shop.deliver(forge.change(request, { state: "merged" }))).toMatchObject({ outcome: "torn-down" });
      await shop.becomes(environment, { status: "deleted" });
      expect((await shop.commentSays("**Deleted**")).body).toContain("1 was merged");
    },
  );
}

describe.concurrent.each(["gitlab", "github"] as const)("on %s", (type) => {
  const labelled = site.shop(type, { ...noToken, label: "review", skipDrafts: true });
  test("with no token, a labelled request launches for its author, and repeats and late deliveries do no harm", async () => {
    const shop = labelled;
    const { forge } = shop;
    const name = shop.nameOf(forge.push("feature").branch);
    const opened = forge.open("feature", { draft: true, labels: ["review"] });
    const { request } = opened;
    expect(await shop.deliver(opened)).toMatchObject({
      outcome: "ignored",
      detail: expect.stringContaining("is a draft"),
    });
    const ready = forge.change(request, { draft: false });
    expect(await shop.deliver(ready, { id: "twice" })).toMatchObject({ outcome: "deployed", environment: name });
    await shop.becomes(name, { owner: "author", revision: 1 });
    await eventually(async () =>
      expect(await shop.deliver(ready, { id: "twice" })).toMatchObject({
        outcome: "deployed",
        repeats: expect.toSatisfy((n) => n > 0),
      }),
    );

    // The look that the repeat has asked for may come at any moment.
    const changes = ["one", "two", "three"].map((greeting) => ({ "app.yaml": settings(greeting) }));
    const pushes = forge.pushAtOnce("feature", changes);
    await Promise.all(pushes.toReversed().map((push) => shop.deliver(push)));
    await shop.becomes(name, { commit: pushes[2]!.commit, revision: 2 });

    expect(await shop.deliver(forge.change(request, { state: "closed" }))).toMatchObject({ outcome: "torn-down" });
    expect(await shop.deliver(ready)).toMatchObject({
      outcome: "ignored",
      detail: expect.stringContaining("is closed"),
    });
    expect(await shop.deliver(forge.change(request, { state: "open" }))).toMatchObject({ outcome: "deployed" });
    expect(await shop.deliver(forge.change(request, { labels: [] }))).toMatchObject({
      outcome: "torn-down",
      detail: expect.stringContaining("lost the label review"),
    });
    expect(forge.answers).toEqual([]);
  });

  const parameters = { KEY: { type: "secret", default: "the-api-key" } };
  const forked = site.shop(
    type,
    { poll, launch: "merge-requests", deployOn: "push", trustForks: type === "github" },
    { parameters },
  );
  test("each commit of a fork waits for approval, and secrets are given only if the project opts in", async () => {
    const shop = forked;
    const opened = shop.forge.open("main", { fork: true, author: "stranger" });
    const { commit } = opened.request;
    expect(await shop.deliver(opened)).toMatchObject({ outcome: "pending", branch: "fork:1" });
    expect(await shop.pending()).toMatchObject([{ reason: "approval", launch: true, commit }]);
    await shop.commentSays("approval");
    const branch = "fork:1";
    for (const approve of [undefined, commit.slice(0, 7)])
      await expect(shop.deploy({ branch, options: { approve } })).rejects.toMatchObject({
        code: "approval-needed",
        plan: { needsApproval: true },
      });
    const { environment, warnings } = await shop.deploy({ branch, options: { approve: commit } });
    await shop.becomes(environment, { owner: "stranger", commit });
    expect((await shop.data(environment)).key).toBe(type === "github" ? "the-api-key" : "");
    expect(warnings.map(({ code }) => code).includes("secrets-withheld")).toBe(type !== "github");

    const pushed = shop.forge.pushToFork(opened.request, { "app.yaml": settings("unread") });
    expect(await shop.deliver(pushed)).toMatchObject({ outcome: "pending" });
    await shop.becomes(environment, { commit, pending: { reason: "approval", commit: pushed.request.commit } });
    await expect(shop.deploy({ branch, options: { approve: commit } })).rejects.toMatchObject({
      code: "approval-needed",
    });
    expect(await shop.deliver(shop.forge.change(opened.request, { state: "closed" }))).toMatchObject({
      outcome: "torn-down",
    });
  });

  const guarded = site.shop(type, { ...noToken, launch: "merge-requests" });
  test("a delivery with the wrong secret is refused and listed, and one that is of no use gets a 200", async () => {
    const shop = guarded;
    const opened = shop.forge.open(shop.forge.push("feature").branch);
    for (const secret of ["wrong", ""]) expect((await shop.forge.deliver(opened, { secret })).status).toBe(401);
    await eventually(async () => expect(await shop.items()).toMatchObject([{ outcome: "refused", repeats: 1 }]));
    expect(await shop.deliver({ kind: "push", branch: "no..branch", commit: null })).toMatchObject({
      outcome: "ignored",
    });
    expect((await shop.offshoot.list({ project: shop.project })).total).toBe(0);

    const { headers, body } = shop.forge.delivery({ kind: "push", branch: "main", commit: opened.request.commit });
    const through = (host: string, url = shop.forge.webhook) =>
      new Promise((resolve) =>
        post(url, { method: "POST", headers: { ...headers, host } }, (answer) =>
          resolve(answer.resume().statusCode),
        ).end(body),
      );
    expect(await through("offshoot.example.com")).toBe(200);
    expect(await through("other.example.com")).toBe(403);
    expect(await through("offshoot.example.com", `${site.servers[0]!.origin}/api/v1/deploys`)).toBe(403);
  });

  const moving = site.shop(type, { poll }, {}, { "app.yaml": workload("nginx:1.27", "imagePullPolicy: Always") });
  test("a moving tag that is launched before its pipeline has passed says so, and restarts when it does", async () => {
    const shop = moving;
    const push = shop.forge.push("feature");
    await shop.deliver(shop.forge.open("feature"));
    shop.forge.setPipeline(push, "failed");
    expect(await shop.offshoot.pipeline(shop.project, push)).toMatchObject({ state: "failed" });
    const { environment } = await shop.deploy({ branch: "feature" });
    await shop.becomes(environment, { status: "ready", warnings: [{ code: "image-may-be-old" }] });
    await shop.commentSays("may predate the commit");
    expect(await shop.deliver(shop.forge.setPipeline(push, "success"))).toMatchObject({
      detail: expect.stringMatching(/^Restarted/),
    });
    await shop.becomes(environment, { status: "ready", revision: 2, warnings: [] });
  });
});

const migration = (image: string) => `
apiVersion: batch/v1
kind: Job
metadata: {name: "\${ENVIRONMENT}", annotations: {helm.sh/hook: pre-upgrade}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "${image}"}]}}}
`;
const migrating = site.shop("gitlab", { poll, deployOn: "push" }, { waitForImage: "15m" });

test.concurrent("a push takes over from one whose hook waits for its image", async () => {
  const shop = migrating;
  await shop.deliver(shop.forge.open(shop.forge.push("feature").branch));
  const { environment } = await shop.deploy({ branch: "feature" });
  const unbuilt = shop.forge.push("feature", { "migrate.yaml": migration("missing/api:1") });
  await shop.forge.deliver(unbuilt);
  await shop.becomes(environment, { status: "waiting", commit: unbuilt.commit });
  const built = shop.forge.push("feature", { "migrate.yaml": migration("api:2") });
  await shop.forge.deliver(built);
  const operations = [{ outcome: "ready" }, { outcome: "superseded" }, expect.anything()];
  await shop.becomes(environment, { status: "ready", commit: built.commit, operations });
});

const service = (clusterIP: string) =>
  `apiVersion: v1\nkind: Service\nmetadata: {name: "\${ENVIRONMENT}"}\nspec: {ports: [{port: 80}]${clusterIP}}\n`;
const consenting = site.shop("gitlab", { poll, deployOn: "push" }, {}, { "app.yaml": service("") });

test.concurrent("a push that needs consent, or is blocked, changes nothing and waits for a person", async () => {
  const shop = consenting;
  await shop.deliver(shop.forge.open(shop.forge.push("feature").branch));
  const { environment, commit } = await shop.deploy({ branch: "feature" });
  const broken = shop.forge.push("feature", { "app.yaml": "kind: [" });
  shop.forge.setPipeline(broken, "success");
  await shop.deliver(broken);
  await eventually(() => expect(statusesOn(shop.forge, broken.commit)).toMatchObject([{ state: "failed" }]));
  await shop.becomes(environment, { commit, pending: { reason: "blocked" } });
  const push = shop.forge.push("feature", { "app.yaml": service(", clusterIP: None") });
  expect(await shop.deliver(push)).toMatchObject({ outcome: "pending" });
  await shop.becomes(environment, { commit, pending: { reason: "consent", commit: push.commit } });
  await shop.commentSays("must be replaced");
  await shop.deploy({ branch: "feature", commit: push.commit, options: { replace: true } });
  await eventually(async () => expect(await shop.pending()).toEqual([]));
});

const confined = site.shop("gitlab", { poll, deployOn: "push" }, { allow: { podSecurity: ["hostPort"] } });

test.concurrent("a push, like a request, reaches no further than the project's `allow`", async () => {
  const shop = confined;
  await shop.deliver(shop.forge.open(shop.forge.push("feature").branch));
  const { environment, commit } = await shop.deploy({ branch: "feature" });
  const privileged = workload("nginx:1.27", "securityContext: {privileged: true}");
  await shop.deliver(shop.forge.push("feature", { "web.yaml": privileged }));
  await shop.becomes(environment, { commit, pending: { reason: "blocked" } });
  await expect(shop.deploy({ branch: "feature" })).rejects.toMatchObject({
    problems: [{ file: "web.yaml", line: 11, fix: expect.stringContaining("add privileged to allow.podSecurity") }],
  });
  const permitted = workload("nginx:1.27", "ports: [{containerPort: 80, hostPort: 18080}]");
  const push = shop.forge.push("feature", { "web.yaml": permitted });
  await shop.deliver(push);
  await shop.becomes(environment, { commit: push.commit });
});

const secretMissing = workload("nginx:1.27", "imagePullPolicy: Always, envFrom: [{secretRef: {name: absent}}]");
const outage = site.shop(
  "github",
  { poll, launch: "merge-requests", deployOn: "push" },
  {},
  { "app.yaml": secretMissing },
);

test.concurrent(
  "a forge that is down fails no deploy, and is told the cause of a failure when it is back",
  async () => {
    const shop = outage;
    shop.forge.outage = { status: 502 };
    const push = shop.forge.push("feature");
    const { environment } = await shop.deliver(shop.forge.open("feature"));
    await shop.becomes(environment!, {
      status: "failed",
      commit: push.commit,
      warnings: expect.arrayContaining([expect.objectContaining({ code: "image-may-be-old" })]),
    });
    await eventually(async () => expect(await shop.trouble()).toContain("GitHub cannot be reached"));
    shop.forge.outage = undefined;
    await eventually(async () => {
      await shop.deliver(push);
      expect(statusesOn(shop.forge, push.commit)).toMatchObject([{ state: "failure" }]);
    });
    expect((await shop.commentSays("**Failed**")).body).toMatch(/Cause: `.*absent/);
  },
);
