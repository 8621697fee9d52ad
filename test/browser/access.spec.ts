import type { Page } from "@playwright/test";
import { startTeam, type Team } from "../support/identity/team";
import { checkScreen } from "./check-screen";
import { button, expect, region, rowOf, statusOf, test, visit } from "./fixtures";

const accounts = {
  viewer: { email: "viewer@example.com" },
  developer: { email: "developer@example.com", groups: ["shop"] },
  admin: { email: "admin@example.com" },
  stranger: { email: "stranger@example.org", groups: ["<b>sales</b>", "support"] },
};
const markup = "<img src=x onerror=alert(1)>";
let team: Team;

test.use({ ignoreHTTPSErrors: true });

test.beforeAll(async ({ demo }) => {
  const text = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "${ENVIRONMENT}"}\n';
  await demo.kubectl("create", "namespace", "team");
  for (const branch of ["team/theirs", "team/own"]) await demo.commit(branch, markup, { "team/app.yaml": text });
  const common = { source: { git: demo.repository }, manifests: "team", namespace: "team" };
  const roles = { viewer: { domains: ["example.com"] }, developer: { groups: ["shop"] } };
  team = await startTeam({
    accounts,
    tls: true,
    env: { KUBECONFIG: demo.kubeconfig },
    settings: () => ({
      roles: { admin: { emails: ["admin@example.com"] } },
      projects: { shop: { ...common, roles, notes: `[Sign in](javascript:alert(1)) ${markup}` }, payroll: common },
    }),
  });
  for (const project of ["shop", "payroll"])
    await team.admin.json("POST", "/deploys?wait=ready", { name: `${project}-1`, project, branch: "team/theirs" });
});

test.afterAll(() => team.stop());

const toProvider = (page: Page) => button(page, "Sign in with single sign-on").click();

async function signIn(page: Page, account: keyof typeof accounts, address: string) {
  await page.goto(team.origin + address);
  await toProvider(page);
  await page.getByLabel("Account").fill(account);
  await button(page, "Continue").click();
  if (account !== "stranger") await expect(page.locator("header kbd")).toHaveText(/K/);
}

test("somebody who cancels can try again, and without a role is told what to ask for", async ({ page }) => {
  await page.goto(`${team.inner}/`);
  await expect(page).toHaveURL(`${team.origin}/sign-in`);
  await checkScreen(page, "sign-in-provider");
  await toProvider(page);
  await button(page, "Cancel").click();
  await expect(page.getByText("You were not signed in.")).toBeVisible();

  await signIn(page, "stranger", "/environments/shop-1");
  await expect(page.getByRole("heading")).toHaveText("You have no access yet");
  await expect(page.getByRole("definition")).toHaveText(["stranger@example.org", "<b>sales</b>, support"]);
  await checkScreen(page, "no-access");
  await button(page, "Sign out").click();
  await expect(page).toHaveURL(`${team.origin}/sign-in`);
});

test("a viewer lands on the page they asked for, and each action says why it is closed", async ({ page, context }) => {
  await signIn(page, "viewer", "/environments/shop-1?tab=logs");
  const session = (await context.cookies(team.origin)).find(({ name }) => name === "__Host-offshoot.session");
  expect(session).toMatchObject({ secure: true, httpOnly: true, sameSite: "Lax" });
  await expect(page.getByText("It takes a developer of shop to read logs. You are a viewer.")).toBeVisible();
  await expect(page.getByRole("note")).toHaveText(`Sign in ${markup}`);
  await expect(page.getByRole("note").getByRole("link")).toHaveCount(0);
  for (const name of ["Redeploy", "Launch branch"]) await expect(button(page, name)).toBeDisabled();
  await checkScreen(page, "viewer");

  await visit(page, team.origin);
  await expect(rowOf(page, "team/theirs")).toHaveCount(1);
  expect(await page.content()).not.toContain("payroll");
});

test("a developer launches and tears down their own, and only redeploys another's", async ({ page }) => {
  await signIn(page, "developer", "/launch?project=shop&branch=team/own");
  await button(page, "Launch").click();
  await expect(statusOf(page)).toHaveText("Ready");
  await expect(page.getByText(markup, { exact: true }).first()).toBeVisible();
  const teardown = page.getByRole("menuitem", { name: /Tear down/ });
  await button(page, "More actions for team/own").click();
  await teardown.click();
  await expect(button(page.getByRole("dialog"), "Tear down")).toBeEnabled();
  await button(page.getByRole("dialog"), "Tear down").click();
  await expect(page.getByRole("heading", { name: "team/own is gone" })).toBeVisible();

  await visit(page, `${team.origin}/environments/shop-1`);
  await expect(button(page, "Redeploy")).toBeEnabled();
  await button(page, "More actions for team/theirs (shop-1)").click();
  await expect(teardown).toBeDisabled();
  await expect(teardown).toContainText("Only its owner (admin) or an operator of shop may tear it down.");
});

test("an admin makes a token, sees it once, and revokes it", async ({ page }) => {
  await signIn(page, "admin", "/settings?tab=tokens");
  await button(page, "New token…").click();
  await page.getByLabel("Name").fill("shop pipeline");
  await page.getByRole("checkbox", { name: "shop" }).check();
  await checkScreen(page, "token-new");
  await button(page, "Make token").click();
  const secret = (await page.getByRole("status", { name: "Token" }).textContent())!;
  await page.mouse.click(5, 5);
  await checkScreen(page, "token-made");
  await expect(page.getByRole("status", { name: "Token" })).toHaveText(secret);
  await button(page, "Done").click();
  const pipeline = team.withToken(secret);
  expect((await pipeline.json("GET", "/overview")).rights.projects).toEqual({ shop: "developer" });

  await expect(region(page, "API tokens")).toContainText("shop-pipeline developer shop");
  expect(await page.content()).not.toContain(secret);
  await button(page, "Revoke shop-pipeline").click();
  await button(page, "Revoke").click();
  await expect(page.getByText("No API tokens yet")).toBeVisible();
  expect((await pipeline.ask("GET", "/overview")).status).toBe(401);
});
