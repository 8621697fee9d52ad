import { startTeam } from "../support/identity/team";
import { checkScreen } from "./check-screen";
import { button, expect, region, rowOf, statusOf, visit } from "./fixtures";
import { test } from "./two-people";

test("a value that the cluster refuses is blamed on its parameter, beside its input", async ({
  page,
  demo,
  api,
  expectedFailures,
}) => {
  expectedFailures.push(/status of 4\d\d/);
  await demo.commit("messages/replicas", "Start");
  await visit(page, "/launch?project=shop&branch=messages/replicas");
  const replicas = page.getByRole("spinbutton", { name: "REPLICAS" });
  await replicas.fill("1.5");
  await button(page, "Launch").click();
  await expect(replicas).toHaveAccessibleDescription(/spec\.replicas must be a whole number.*parameter REPLICAS/);
  await expect(replicas).toBeFocused();
  await checkScreen(page, "parameter-refused");
  await replicas.fill("1");
  await expect(replicas).not.toHaveAccessibleDescription(/whole number/);
  await button(page, "Launch").click();
  await expect(statusOf(page)).toHaveText("Ready");

  await page.getByRole("tab", { name: "Settings" }).click();
  await replicas.fill("-1");
  await button(page, "Preview these settings").click();
  await expect(replicas).toHaveAccessibleDescription(/greater than or equal to 0.*parameter REPLICAS/);
  await replicas.fill("2");
  await button(page, "Preview these settings").click();
  await button(page, "Apply these changes").click();
  await expect(page.getByRole("list", { name: "Steps" })).toContainText("Applied 1 change");
  await api("DELETE", new URL(page.url()).pathname);
});

test("a viewer is told what each action takes, and the palette prefers a branch to signing out", async ({
  demo,
  team,
  open,
}) => {
  await demo.commit("fix/sign-up", "Start");
  await team.admin.json("POST", "/deploys?wait=applied", { project: "store", branch: "fix/sign-up" });
  const page = await open("viewer", "/");
  await rowOf(page, "fix/sign-up").getByRole("checkbox").check();
  await expect(button(page, "Tear down")).toHaveAccessibleDescription("It takes a developer to tear it down.");

  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").fill("sign out");
  await expect(page.getByRole("option", { selected: true })).toHaveText("Sign out");
  await page.getByRole("combobox").fill("sign");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("fix/sign-up");
});

test("a project's admin is offered only the settings that open, and finds their token in Activity", async ({
  team,
  open,
  expectedFailures,
}) => {
  expectedFailures.push(/status of 400/);
  const page = await open("storeAdmin", "/settings?tab=checks");
  await expect(page.getByRole("tabpanel")).toContainText("It takes an admin of every project");
  await page.getByRole("tab", { name: "API tokens" }).click();
  await expect(page.getByRole("tab")).toHaveText(["Inbox", "Webhooks", "API tokens", "Command line"]);

  await button(page, "New token…").click();
  await page.getByLabel("Name").fill("store/ci");
  await button(page, "Make token").click();
  const refusal = page.getByRole("dialog").getByRole("alert");
  await expect(refusal).toContainText("letters, digits");
  await expect(refusal).not.toContainText("openapi");
  await page.getByLabel("Name").fill("store-ci");
  await button(page, "Make token").click();
  await button(page, "Done").click();
  await expect(region(page, "API tokens")).toContainText("store-ci");
  await visit(page, `${team.origin}/activity?action=create-token`);
  await expect(page.getByRole("row").last()).toContainText(/Create token.*store-ci .*developer of store/);
  await checkScreen(page, "activity-token");
});

for (const type of ["oidc", "github"] as const)
  test(`the sign-in page says when the provider has gone down: ${type}`, async ({ page, demo }) => {
    const settings = () => ({ roles: { admin: { emails: ["admin@example.com"] } } });
    const team = await startTeam({ type, accounts: {}, env: { KUBECONFIG: demo.kubeconfig }, settings });
    try {
      await page.goto(`${team.origin}/sign-in`);
      await expect(page.getByRole("main").getByRole("alert")).toHaveCount(0);
      team.provider.close();
      await expect(async () => {
        await page.reload();
        expect(await page.getByRole("main").textContent()).toContain("Offshoot cannot reach");
      }).toPass();
      await page.getByRole("button", { name: "Sign in with" }).click();
      await expect(page).toHaveURL(/\/sign-in\?/);
      await expect(page.getByRole("main")).toContainText("Offshoot cannot reach");
    } finally {
      await page.close();
      await team.stop();
    }
  });
