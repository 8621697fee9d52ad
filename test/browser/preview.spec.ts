import { checkScreen } from "./check-screen";
import { button, expect, region, statusOf, test, visit } from "./fixtures";

const apply = "Apply these changes";
const minutes = (value: string) => ({
  "deploy/settings.yaml": (text: string) => text.replace(/SESSION_MINUTES: .*/, `SESSION_MINUTES: "${value}"`),
});
const readMinutes = ["get", "configmap/settings", "-o", "jsonpath={.data.SESSION_MINUTES}"];

test("a redeploy that needs consent stops at the preview, and goes on once it is given", async ({
  page,
  demo,
  launch,
  expectedFailures,
}) => {
  expectedFailures.push(/status of (409|422)/);
  const name = await launch("preview/consent");
  await demo.kubectl("-n", name, "create", "configmap", "flags", "--from-literal=beta=off");
  await demo.kubectl("-n", name, "label", "configmap", "flags", "app.kubernetes.io/managed-by=Helm");
  await demo.commit("preview/consent", "Go headless", {
    "deploy/mysql.yaml": (text) => text.replace("type: ClusterIP", "clusterIP: None"),
    "deploy/flags.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {beta: 'on'}}",
  });
  await visit(page, `/environments/${name}`);
  await button(page, "Redeploy").click();
  await expect(page).toHaveURL(/preview\?redeploy=true/);
  await expect(region(page, "Changes")).toContainText("Helm");
  await page.getByLabel("Replace Service/mysql").check();
  await expect(button(page, apply)).toBeDisabled();
  await checkScreen(page, "preview-consent");
  await page.getByLabel("Adopt ConfigMap/flags").check();
  await button(page, apply).click();
  await expect(region(page, "Redeploy")).toContainText("Revision 2");
  await expect(statusOf(page)).toHaveText("Ready");
  expect(await demo.kubectl("-n", name, "get", "service/mysql", "-o", "jsonpath={.spec.clusterIP}")).toBe("None");
});

test("a launch with a blocker leads to the preview, which names the file and line", async ({
  page,
  demo,
  expectedFailures,
}) => {
  expectedFailures.push(/status of 422/);
  await demo.commit("preview/typo", "Mistype a field", {
    "deploy/frontend.yaml": (text) => text.replace("replicas:", "replicsa:"),
  });
  await visit(page, "/launch?project=shop&branch=preview/typo");
  await button(page, "Launch").click();
  await expect(region(page, "Blockers")).toContainText("frontend.yaml, line 6");
  await expect(button(page, "Launch")).toBeDisabled();
  await checkScreen(page, "preview-blocked");
});

test("a plan that went stale is replaced by the new one, and nothing is applied", async ({
  page,
  demo,
  launch,
  expectedFailures,
}) => {
  expectedFailures.push(/status of 409/);
  const name = await launch("preview/stale");
  await demo.commit("preview/stale", "Lengthen sessions", minutes("60"));
  await visit(page, `/environments/${name}/preview`);
  await expect(page.locator("ins").getByText("60", { exact: true })).toBeVisible();
  await demo.kubectl("-n", name, "patch", "configmap/settings", "-p", '{"data":{"SESSION_MINUTES":"77"}}');
  await button(page, apply).click();
  await expect(page.getByRole("main")).toContainText("The plan changed while you were reading it");
  await expect(page.locator("del").getByText("77", { exact: true })).toBeVisible();
  expect(await demo.kubectl("-n", name, ...readMinutes)).toBe("77");
  await checkScreen(page, "preview-stale");

  // What was reviewed is what is deployed, although the branch has moved on.
  await demo.commit("preview/stale", "Lengthen them again", minutes("90"));
  await button(page, apply).click();
  await expect(region(page, "Deploy")).toContainText("Revision 2");
  await expect(statusOf(page)).toHaveText("Ready");
  expect(await demo.kubectl("-n", name, ...readMinutes)).toBe("60");
});

test("drift is shown with its manager and reset through the preview", async ({ page, demo, launch }) => {
  const name = await launch("preview/drift");
  await demo.kubectl("-n", name, "patch", "configmap/settings", "-p", '{"data":{"SESSION_MINUTES":"77","DEBUG":"1"}}');
  await visit(page, `/environments/${name}`);
  await expect(region(page, "Drift")).toContainText("changed by kubectl-patch");
  await expect(region(page, "Drift")).toContainText("data.DEBUG");
  await button(page, "Reset drift").scrollIntoViewIfNeeded();
  await checkScreen(page, "drift");
  await button(page, "Reset drift").click();
  await button(page, apply).click();
  await expect(region(page, "Drift")).toContainText("Nothing was changed by hand");
  expect(await demo.kubectl("-n", name, "get", "configmap/settings", "-o", "jsonpath={.data}")).not.toMatch(/77|DEBUG/);
});

test("settings change through the preview, are compared in the history, and are rolled back", async ({
  page,
  demo,
  launch,
  api,
}) => {
  const name = await launch("preview/history", {}, { stage: "early" });
  const replicas = () => demo.kubectl("-n", name, "get", "deployment/frontend", "-o", "jsonpath={.spec.replicas}");
  await demo.commit("preview/history", "Not wanted yet", minutes("90"));
  await visit(page, `/environments/${name}?tab=settings`);
  await page.getByLabel("REPLICAS").fill("3");
  await button(page, "Remove label stage").click();
  await button(page, "Add a label").click();
  await page.getByLabel("Key of label 2").fill("tier");
  await page.getByLabel("Value of label 2").fill("not valid");
  await button(page, "Preview these settings").click();
  await expect(page.getByRole("main")).toContainText("is not valid");
  await checkScreen(page, "settings");
  await page.getByLabel("Value of label 2").fill("qa");
  await button(page, "Preview these settings").click();
  await expect(region(page, "Changes")).toContainText("spec.replicas");
  await expect(region(page, "Changes")).not.toContainText("SESSION_MINUTES");
  await button(page, apply).click();
  await expect(region(page, "Workloads")).toContainText("3/3");
  expect((await api("GET", `/environments/${name}`)).labels).toEqual({ team: "storefront", tier: "qa" });

  await page.getByRole("tab", { name: "History" }).click();
  await expect(region(page, "Revisions")).toContainText("REPLICAS=3");
  await expect(region(page, "Compare")).toContainText("spec.replicas");
  await checkScreen(page, "history");
  await page.getByRole("button", { name: /^From/ }).click();
  await page.keyboard.type("fix/login");
  await page.getByRole("option", { name: /fix\/login/ }).click();
  await expect(region(page, "Compare")).toContainText("SESSION_MINUTES");

  await button(page, "Roll back to revision 1").click();
  await expect(page.getByRole("heading", { name: "Roll back to revision 1" })).toBeVisible();
  await button(page, apply).click();
  await expect(region(page, "Rollback")).toBeVisible();
  await expect.poll(replicas).toBe("2");
});

test("a long file is compared line by line, only once it is opened", async ({ page, demo, launch }) => {
  const file = (line: (index: number) => string) =>
    JSON.stringify({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "long" },
      data: { "rows.txt": Array.from({ length: 10_000 }, (_, index) => line(index)).join("\n") },
    });
  const name = await launch("preview/long", { "deploy/long.json": file((index) => `row ${index}`) });
  await demo.commit("preview/long", "Edit a row", {
    "deploy/long.json": file((index) => (index === 5000 ? "row <b>edited</b>" : `row ${index}`)),
  });
  await visit(page, `/environments/${name}/preview`);
  const change = page.getByRole("listitem").filter({ hasText: "ConfigMap/long" });
  await change.getByRole("button", { expanded: false }).click();
  await expect(change.locator("ins")).toHaveText("row <b>edited</b>");
  await button(change, "Show 4,997 unchanged lines").click();
  await expect(change.getByRole("button", { name: /^Show more \(4,\d{3} lines left/ })).toBeVisible();
  expect(await change.locator("*").count()).toBeLessThan(2000);
});

test("a plan of 2,000 objects is summed up, and listed a step at a time", async ({ page, demo }) => {
  const part = (_: unknown, index: number) => `{apiVersion: v1, kind: ConfigMap, metadata: {name: part-${index}}}`;
  await demo.commit("preview/many", "Add parts", {
    "deploy/parts.yaml": Array.from({ length: 1988 }, part).join("\n---\n"),
  });
  await visit(page, "/launch/preview?project=shop&branch=preview/many");
  await expect(region(page, "Consequences")).toHaveText("Creates a namespace and 1,999 other objects.");
  await expect(page.getByText("2,000 create")).toBeVisible();
  await expect(button(page, "Launch")).toBeInViewport();
  const listed = region(page, "Changes").getByRole("listitem");
  await expect(listed).toHaveCount(100);
  await button(page, "Show more (1,900 objects left)").click();
  await expect(listed).toHaveCount(300);
  await page.getByLabel("Filter the changes").fill("part-1987");
  await expect(listed).toHaveText([/ConfigMap\/part-1987/]);
});

test("a preview has the YAML that lifts its blockers, and a teardown asks before it takes a kept object", async ({
  page,
  demo,
  launch,
}) => {
  const name = await launch("preview/allow");
  await demo.commit("preview/allow", "Add a role", {
    "deploy/role.yaml": "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}}",
  });
  await visit(page, `/environments/${name}/preview`);
  await expect(region(page, "What to allow")).toContainText("- ClusterRole.rbac.authorization.k8s.io");
  await checkScreen(page, "preview-allow");

  await demo.kubectl("-n", name, "create", "deployment", "debug", "--image=example.test/debug:1");
  await demo.kubectl("-n", name, "annotate", "deployment", "debug", "helm.sh/resource-policy=keep");
  await visit(page, `/environments/${name}?teardown=${name}`);
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("Also deletes Deployment/debug, which Offshoot did not make.");
  await expect(button(dialog, "Tear down")).toBeDisabled();
  await checkScreen(page, "teardown-kept");
  await dialog.getByLabel("Also delete Deployment/debug").check();
  await button(dialog, "Tear down").click();
  await expect(dialog).toBeHidden();
});
