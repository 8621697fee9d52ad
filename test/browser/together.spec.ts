import type { Page } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { startTeam, type Caller, type Team } from "../support/identity/team";
import { claim, configMap, deployment, object, secret } from "../support/objects";
import { checkScreen } from "./check-screen";
import { button, expect, rowOf, statusOf, test, visit } from "./fixtures";

const namespace = "together";
const accounts = {
  alice: { email: "alice@example.com" },
  bob: { email: "bob@example.com" },
  ops: { email: "ops@example.com" },
};
const manifests = (version: string) => ({
  "together/app.yaml": [
    configMap("${ENVIRONMENT}", { version, dataset: "${DATASET}", theme: "${THEME}" }),
    secret("${ENVIRONMENT}", { key: "${API_KEY}", mail: "${MAIL_KEY}" }),
    claim("${ENVIRONMENT}"),
    deployment("${ENVIRONMENT}"),
  ]
    .map((each) => JSON.stringify(each))
    .join("\n---\n"),
});
/** Stands for every environment's application, and shows the request that reached it. */
const application = createServer((request, response) =>
  response.setHeader("content-type", "text/plain").end(request.url),
);
let team: Team;
let bob: Caller;
let address: string;

// Chromium takes any form with a secret parameter for a sign-in form, and gives advice on that.
test.use({ expectedFailures: [/Password forms/] });

test.beforeAll(async ({ demo }) => {
  await once(application.listen(0, "127.0.0.1"), "listening");
  address = `http://127.0.0.1:${(application.address() as AddressInfo).port}`;
  await demo.kubectl("create", "namespace", namespace);
  const parameters = {
    DATASET: { options: ["small", "full"], default: "small" },
    THEME: { options: ["dark", "light"], required: false },
    API_KEY: { type: "secret", required: false },
    MAIL_KEY: { type: "secret", required: false },
  };
  const links = { "Mail box": `${address}/mail` };
  const shop = { source: { git: demo.repository }, manifests: "together", url: address, ttl: "7d" };
  team = await startTeam({
    accounts,
    env: { KUBECONFIG: demo.kubeconfig, OFFSHOOT_NAMESPACE: "together-control" },
    settings: () => ({
      roles: { developer: { domains: ["example.com"] }, operator: { emails: ["ops@example.com"] } },
      projects: { shop: { ...shop, namespace, parameters, links } },
      discover: [{ namespace, groupBy: "script", match: "review-*" }],
      stale: { notDeployedFor: "1s" },
    }),
  });
  bob = await team.signIn("bob");
});

test.afterAll(async () => {
  await team.stop();
  application.close().closeAllConnections();
});

async function signIn(page: Page, account: keyof typeof accounts, path: string) {
  await page.goto(team.origin + path);
  await button(page, "Sign in with single sign-on").click();
  await page.getByLabel("Account").fill(account);
  await button(page, "Continue").click();
  if (!path.startsWith("/go/")) await expect(page.locator("header kbd")).toHaveText(/K/);
}

async function choose(page: Page, action: string) {
  await page.getByRole("button", { name: "More actions" }).first().click();
  await page.getByRole("menuitem", { name: action, exact: true }).click();
}

const launch = async (branch: string, rest = {}): Promise<string> =>
  (await bob.json("POST", "/deploys?wait=ready", { project: "shop", branch, ...rest })).environment;
const read = (name: string) => bob.json("GET", `/environments/${name}`);
const notice = (page: Page) => page.getByRole("main").getByRole("alert");

test.describe("an action whose environment has changed", () => {
  test.use({ expectedFailures: [/status of (404|409)|Password forms/] });

  test("a launch form that a colleague has overtaken launches nothing, and leads on", async ({ page, demo }) => {
    await demo.commit("together/race", "Start", manifests("1"));
    await signIn(page, "alice", "/launch?project=shop&branch=together/race");
    await page.getByLabel("DATASET").selectOption("full");
    const name = await launch("together/race");
    await button(page, "Launch").click();
    await expect(notice(page)).toContainText("This branch already has an environment, so nothing was launched.");
    await expect(page.getByRole("link", { name: "Open its environment" })).toBeVisible();
    await checkScreen(page, "launched-meanwhile");
    expect(await read(name)).toMatchObject({ revision: 1, parameters: { DATASET: "small" } });

    await button(page, "Launch another").click();
    await page.getByLabel("Name", { exact: true }).fill("race-full");
    await expect(page.getByLabel("DATASET")).toHaveValue("full");
    await button(page, "Preview").click();
    await expect(page.getByRole("heading", { name: /as race-full/ })).toBeVisible();
    await launch("together/race", { name: "race-full" });
    await button(page, "Launch").click();
    await expect(notice(page)).toContainText("There is an environment named race-full already");
  });

  test("an open preview never becomes a rollback, and ends with its environment", async ({ page, demo }) => {
    await demo.commit("together/drift", "Start", manifests("1"));
    const name = await launch("together/drift");
    const version = () => demo.kubectl("-n", namespace, "get", "configmap", name, "-o", "jsonpath={.data.version}");
    const apply = button(page, "Apply these changes");
    await signIn(page, "ops", "/");
    for (const [next, search] of [
      ["2", "revision=1&resetDrift=true"],
      ["3", "label=qa=yes"],
    ] as const) {
      await visit(page, `${team.origin}/environments/${name}/preview?${search}`);
      await expect(apply).toBeEnabled();
      const commit = await demo.commit("together/drift", `Version ${next}`, manifests(next));
      await launch("together/drift");
      await apply.click();
      await expect(notice(page)).toContainText(new RegExp(`nothing was done.*bob\\S* deployed ${commit.slice(0, 7)}`));
      if (next === "3") await checkScreen(page, "deployed-meanwhile");
      await apply.click();
      await expect(statusOf(page)).toHaveText("Ready");
      expect([await version(), (await read(name)).commit]).toEqual([next, commit]);
    }

    await visit(page, `${team.origin}/environments/${name}/preview`);
    await expect(apply).toBeEnabled();
    await bob.json("DELETE", `/environments/${name}?wait=ready&reason=Done`);
    execFileSync("git", ["-C", demo.repository, "branch", "-D", "together/drift"]);
    await apply.click();
    await expect(page.getByRole("main")).toContainText(/Torn down by bob.*Done.*Its branch has been deleted/);
    await expect(page.getByRole("link", { name: "Launch it again" })).toHaveCount(0);
    await checkScreen(page, "torn-down-meanwhile");
    await visit(page, `${team.origin}/?teardown=${name}`);
    await expect(page.getByRole("dialog")).toContainText(/together\/drift is gone.*Torn down by bob/);
    await checkScreen(page, "gone-dialog");
    await visit(page, `${team.origin}/?extend=never-was`);
    await expect(page.getByRole("dialog")).toContainText("No environment has this name");
  });

  test("a hold is named, and confirmed, before anything disturbs its holder", async ({ page, demo }) => {
    await demo.commit("together/held", "Start", manifests("1"));
    const name = await launch("together/held");
    const dialog = page.getByRole("dialog");
    const held = /Held by bob\S*: Testing the checkout/;
    await signIn(page, "ops", `/environments/${name}`);
    await choose(page, "Reset…");
    await expect(button(dialog, "Reset")).toBeEnabled();
    await bob.json("POST", `/environments/${name}/hold`, { reason: "Testing the checkout" });
    await button(dialog, "Reset").click();
    await expect(dialog.getByRole("alert")).toContainText("so nothing was done");
    await expect(dialog).toContainText(held);
    await checkScreen(page, "reset-held");
    await button(dialog, "Cancel").click();

    await expect(page.getByRole("main")).toContainText(held);
    for (const action of ["Redeploy", `Restart Deployment/${name}`]) {
      await button(page, action).click();
      await expect(dialog).toContainText(held);
      await button(dialog, "Cancel").click();
    }
    expect((await read(name)).operations).toHaveLength(1);

    // A page that has not heard of the hold sends its request, and is refused.
    await bob.json("POST", `/environments/${name}/release`, {});
    await visit(page, `${team.origin}/?q=together/held`);
    await page.route(
      "**/sleep*",
      async (route) => {
        await bob.json("POST", `/environments/${name}/hold`, { reason: "Testing the checkout" });
        await route.continue();
      },
      { times: 1 },
    );
    await choose(page, "Sleep");
    await expect(dialog).toContainText(held);
    await checkScreen(page, "sleep-held");
    expect((await read(name)).status).toBe("ready");
    await button(dialog, "Sleep anyway").click();
    await expect(dialog).toHaveCount(0);
    expect((await read(name)).status).toBe("sleeping");
  });
});

test("what was typed outlasts slow scripts, a preview, Back, a colleague's deploy and a teardown", async ({
  page,
  demo,
}) => {
  await demo.commit("together/typed", "Start", manifests("1"));
  await signIn(page, "alice", "/");
  let letThrough = () => {};
  const loaded = new Promise<void>((resolve) => (letThrough = resolve));
  await page.route("**/_next/**/*.js", (route) => loaded.then(() => route.continue()));
  await page.goto(`${team.origin}/launch?project=shop&branch=together/typed`, { waitUntil: "commit" });
  const typed = { DATASET: "full", THEME: "dark", Lifetime: "3d" };
  for (const [label, value] of Object.entries(typed)) await page.getByLabel(label).selectOption(value);
  const key = page.getByLabel("API_KEY", { exact: true });
  await key.fill("alices-own-key");
  letThrough();
  for (const back of [() => page.getByRole("link", { name: "Cancel" }).click(), () => page.goBack()]) {
    await button(page, "Preview").click();
    await expect(page.getByRole("link", { name: "Cancel" })).toBeVisible();
    expect(page.url()).not.toContain("alices-own-key");
    await back();
    await expect(key).toHaveValue("alices-own-key");
    for (const [label, value] of Object.entries(typed)) await expect(page.getByLabel(label)).toHaveValue(value);
  }
  await page.reload();
  for (const [label, value] of Object.entries(typed)) await expect(page.getByLabel(label)).toHaveValue(value);
  await expect(key).toHaveValue("");
  await key.fill("alices-own-key");
  await button(page, "Launch").click();
  await expect(statusOf(page)).toHaveText("Ready");
  const name = page.url().split("/").at(-1)!;
  expect(await read(name)).toMatchObject({ ttl: "3d", secrets: ["API_KEY"], parameters: { DATASET: "full" } });

  await page.getByRole("tab", { name: "Settings" }).click();
  await expect(page.getByLabel("MAIL_KEY")).toHaveAttribute("placeholder", "Not set");
  await page.getByLabel("MAIL_KEY").fill("alices-mail-key");
  await button(page, "Clear API_KEY").click();
  await page.getByLabel("THEME").selectOption({ label: "None" });
  await button(page, "Add a label").click();
  await page.getByLabel("Key of label 1").fill("qa");
  await page.getByLabel("Value of label 1").fill("alice");
  await team.admin.json("POST", "/deploys?wait=ready", { name, labels: { audit: "yes" } });
  await expect(page.getByRole("link", { name: "audit=yes" })).toBeVisible();
  await expect(page.getByRole("main")).toContainText(/If THEME decides what the data starts as.*Reset/);
  await checkScreen(page, "settings-edited");
  await button(page, "Preview these settings").click();
  await page.getByRole("link", { name: "Cancel" }).click();
  await expect(page.getByLabel("Value of label 1")).toHaveValue("alice");
  await button(page, "Preview these settings").click();
  await button(page, "Apply these changes").click();
  await expect(statusOf(page)).toHaveText("Ready");
  expect(await read(name)).toMatchObject({
    secrets: ["MAIL_KEY"],
    parameters: { THEME: "" },
    labels: { qa: "alice", audit: "yes" },
  });

  await choose(page, "Tear down…");
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Reason").fill("Starting over");
  await page.mouse.click(5, 5);
  await button(dialog, "Tear down").click();
  await expect(page.getByRole("main")).toContainText(/Starting over.*a new launch needs MAIL_KEY again/);
  await page.getByRole("link", { name: "Launch it again" }).click();
  await expect(page.getByRole("main")).toContainText("Enter MAIL_KEY again.");
  await checkScreen(page, "launch-again");
  await button(page, "Launch").click();
  await expect(statusOf(page)).toHaveText("Ready");
  expect(await read(name)).toMatchObject({ ttl: "3d", labels: { qa: "alice" }, parameters: { DATASET: "full" } });
});

test("a link reaches the application as it was written, through sign-in and sleep", async ({
  page,
  demo,
  context,
  api,
}) => {
  await demo.commit("together/link", "Start", manifests("1"));
  const name = await launch("together/link");
  const sleep = () => bob.json("POST", `/environments/${name}/sleep?wait=applied`, {});
  const rest = "/a//b/100%?flag&a=1&b=2&a=3&c=%20+";
  await signIn(page, "alice", `/go/${name}${rest}#/orders/7`);
  await expect(page).toHaveURL(`${address}${rest}#/orders/7`);
  await expect(page.locator("body")).toHaveText(rest);
  await page.goto(`${team.origin}/go/${name}${rest}`);
  await expect(page.locator("body")).toHaveText(rest);
  await sleep();
  await page.goto(`${team.origin}/go/${name}${rest}#/orders/8`);
  await expect(page).toHaveURL(`${address}${rest}#/orders/8`);

  await sleep();
  await visit(page, `${team.origin}/environments/${name}`);
  const [mail] = await Promise.all([
    context.waitForEvent("page"),
    page.getByRole("link", { name: "Mail box" }).click(),
  ]);
  await expect(mail).toHaveURL(`${address}/mail`);
  expect((await read(name)).status).toBe("ready");

  await context.clearCookies();
  const [{ name: seeded, url }] = (await api("GET", "/environments?status=ready&q=main")).items;
  await page.goto(`/go/${seeded}/#/orders/7`);
  await expect(page.locator("[name=callbackUrl]")).toHaveValue(/#/);
  await page.getByLabel("Link or token").fill(demo.address);
  await button(page, "Sign in").click();
  await expect(page).toHaveURL(`${url}/#/orders/7`);
});

test("ops says why, and is told what holds a teardown", async ({ page, demo, expectedFailures }) => {
  // An unmanaged environment leaves no tombstone, and its open page may ask for it just as the last object goes.
  expectedFailures.push(/status of 404.*environments\/review-stuck/);
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "review-stuck" } }];
  const items = [
    ...["review-a", "review-b", "review-stuck"].map((name) => ({
      ...claim(name),
      metadata: { name, labels: { script: name } },
    })),
    object("v1", "Pod", "debug", { spec: { volumes, containers: [{ name: "shell", image: "busybox:1.36" }] } }),
  ];
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  execFileSync("kubectl", ["--kubeconfig", demo.kubeconfig, "-n", namespace, "apply", "-f", "-"], { input });
  await demo.kubectl("-n", namespace, "wait", "pod/debug", "--for=condition=PodScheduled", "--timeout=90s");
  await team.admin.json("DELETE", `/environments/review-stuck.${namespace}`);

  await signIn(page, "ops", "/cleanup?origin=unmanaged&olderThan=2weeks");
  await expect(notice(page)).toContainText("“2weeks” in the address is not an age");
  await expect(button(page, "Older than")).toBeVisible();
  const dialog = page.getByRole("dialog");
  for (const [name, reason] of [
    ["review-a", "Quarterly audit"],
    ["review-b", ""],
  ] as const) {
    await rowOf(page, name).getByRole("checkbox").check();
    await button(page, "Tear down").click();
    await dialog.getByLabel("Reason").fill(reason);
    if (reason) await checkScreen(page, "cleanup-reason");
    await button(dialog, "Tear down 1 environment").click();
    await expect(dialog.getByRole("status")).toHaveText("1 gone");
    await button(dialog, "Done").click();
  }
  const csv = await (await team.admin.send("GET", "/activity.csv?action=teardown")).text();
  expect(csv).toMatch(/review-a\.together,.*"Quarterly audit"/);
  expect(csv).toMatch(/review-b\.together,.*"Not deployed for \d+ \w+"/);
  await expect(rowOf(page, "review-stuck")).toContainText("is still mounted by Pod/debug");
  await checkScreen(page, "cleanup-stuck");

  await visit(page, `${team.origin}/environments/review-stuck.${namespace}`);
  await expect(page.getByRole("main")).toContainText(`kubectl -n ${namespace} delete pod debug`);
  await demo.kubectl("-n", namespace, "delete", "pod", "debug");
  await expect(page.getByRole("main")).toContainText(/is gone.*Torn down by admin/);
  await visit(page, `${team.origin}/environments/review-a.${namespace}`);
  await expect(page.getByRole("main")).toContainText(/Torn down by ops.*Quarterly audit/);
  await checkScreen(page, "unmanaged-gone");
});
