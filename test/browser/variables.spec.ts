import { job } from "../support/objects";
import { checkScreen } from "./check-screen";
import { button, expect, region, statusOf, test, visit } from "./fixtures";

const name = "variables";

test.beforeAll(async ({ demo }) => {
  const seed = job("seed");
  seed.spec.template.metadata.annotations = { "sandbox.offshoot.dev/log": "seeded <b>3</b> rows" };
  const env = [
    { name: "LOG_LEVEL", value: "info" },
    { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
  ];
  const containers = [
    { name: "app", image: "api:1", env },
    { name: "proxy", image: "proxy:1" },
  ];
  const template = { metadata: { labels: { app: "api" } }, spec: { containers } };
  const api = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "api" },
    spec: { selector: { matchLabels: { app: "api" } }, template },
  };
  const files = [api, seed].map((object) => ({ path: `${object.kind}.json`, text: JSON.stringify(object) }));
  const response = await fetch(`${demo.origin}/api/v1/deploys?wait=ready`, {
    method: "POST",
    headers: { authorization: `Bearer ${demo.token}` },
    body: JSON.stringify({ name, project: "shop", branch: "main", files }),
  });
  expect(await response.json()).toMatchObject({ status: "ready" });
});

test.afterAll(async ({ demo }) => {
  const headers = { authorization: `Bearer ${demo.token}` };
  await fetch(`${demo.origin}/api/v1/environments/${name}`, { method: "DELETE", headers });
});

test("a variable is previewed, set, marked on every tab, and removed", async ({ page }) => {
  await visit(page, `/environments/${name}?tab=objects&object=Deployment/api`);
  const [table, dialog] = [region(page, "Variables"), page.getByRole("dialog")];
  await button(table, "Change LOG_LEVEL of app").click();
  await dialog.getByLabel("Value").fill("debug");
  await button(dialog, "Preview").click();
  await expect(dialog).toContainText("Restarts api.");
  await checkScreen(page, "variable-preview");
  await button(dialog, "Set").click();
  const marks = region(page, "Variables set over the manifests");
  await expect(marks).toContainText(
    "LOG_LEVEL=debug is set on the container app of Deployment/api, over the manifests.",
  );

  await button(table, "Set a variable…").click();
  await dialog.getByLabel("Name").fill("API_KEY");
  await dialog.getByLabel("Value").fill("hunter2-hunter2");
  await dialog.getByLabel("Secret").check();
  await checkScreen(page, "variable-form");
  await button(dialog, "Preview").click();
  await button(dialog, "Set").click();
  await expect(table.getByRole("row", { name: /API_KEY/ })).toHaveText([/\(hidden\)/, /\(hidden\)/]);
  await expect(statusOf(page)).toHaveText("Ready");
  expect(page.url() + (await page.content())).not.toContain("hunter2");
  await checkScreen(page, "variables");

  await page.getByRole("tab", { name: "History" }).click();
  await marks.getByRole("button", { name: /Remove LOG_LEVEL/ }).click();
  await button(dialog, "Remove").click();
  await expect(marks.getByRole("listitem")).toHaveText([/API_KEY, a secret, is set on Deployment\/api/]);
});

test("Run again on a Job's row runs it, and shows its log and outcome", async ({ page }) => {
  await visit(page, `/environments/${name}?tab=objects`);
  await button(page, "Run again: Job/seed").click();
  await button(page.getByRole("dialog"), "Run").click();
  const run = region(page, "Run");
  await expect(run).toContainText("Job/seed succeeded");
  await expect(run.getByRole("group", { name: "Log of Job/seed" })).toContainText("seeded <b>3</b> rows");
  await expect(statusOf(page)).toHaveText("Ready");
  await checkScreen(page, "run-again");
});
