import { checkScreen } from "./check-screen";
import { checkStill } from "./check-still";
import { button, expect, region, rowOf, statusOf, test, visit } from "./fixtures";

test(
  "a branch is launched, found by label, previewed, applied, redeployed and torn down",
  { tag: "@smoke" },
  async ({ page, demo, api }) => {
    // The notification is the browser's to draw, so only its making can be seen from here.
    await page.addInitScript(() => {
      const made: string[] = ((window as any).notified = []);
      window.Notification = new Proxy(Notification, {
        construct: (target, [title, options]) => (made.push(title), new target(title, options)),
      });
    });
    await visit(page, "/");
    await expect(rowOf(page, "feature/single-sign-on")).toContainText("jwt-secret");
    await checkScreen(page, "list");

    await page.getByRole("link", { name: "Launch branch" }).click();
    await expect(page.getByRole("option", { name: /feature\/dark-mode/ })).toBeVisible();
    await checkScreen(page, "launch");
    await page.keyboard.type("search");
    await page.keyboard.press("Enter");
    await expect(button(page, "Launch")).toBeFocused();
    await expect(page).toHaveURL(/project=shop&branch=feature(\/|%2F)search/);
    await expect(page.getByRole("main")).not.toContainText(/kubernetes|namespace|manifest|cluster|\bpods?\b/i);
    await page.getByLabel("DATASET").selectOption("full");
    await page.getByLabel("Notify me").check();
    await checkScreen(page, "launch-form");
    await button(page, "Launch").click();

    await expect(statusOf(page)).toHaveText("Ready");
    await expect(page).toHaveTitle("Ready · feature/search (shop) · Offshoot");
    await expect(page.locator("link[rel=icon]")).toHaveAttribute("href", "/icons/ready.svg");
    await expect.poll(() => page.evaluate("notified")).toEqual(["feature/search (shop) is ready"]);
    await expect(region(page, "Workloads")).toContainText("2/2");
    await expect(region(page, "Drift")).toContainText("Nothing was changed by hand");
    await checkScreen(page, "environment");
    const name = new URL(page.url()).pathname.split("/").at(-1)!;
    expect((await api("GET", `/environments/${name}`)).parameters.DATASET).toBe("full");

    await page.getByRole("link", { name: "team=storefront" }).click();
    await expect(rowOf(page, "feature/search")).toBeVisible();
    await expect(rowOf(page, "fix/login")).toHaveCount(0);

    const commit = await demo.commit("feature/search", "Use a newer nginx", {
      "deploy/frontend.yaml": (text) => text.replace("1.27-alpine", "1.29-alpine"),
      "deploy/settings.yaml": (text) => text.replace('href="/"', 'href="/search"'),
      "deploy/report.yaml": null,
    });
    await rowOf(page, "feature/search").getByRole("link", { name: "feature/search", exact: true }).click();
    await button(page, "Preview changes").click();
    await expect(page.getByRole("heading", { level: 1 })).toContainText(`Deploy ${commit.slice(0, 7)} over`);
    await expect(region(page, "Consequences")).toContainText("CronJob/report");
    await expect(region(page, "Changes").getByRole("listitem").first()).toContainText("delete CronJob/report");
    await expect(page.locator("ins", { hasText: "nginx:1.29-alpine" }).locator("mark")).toHaveText("29");
    await checkScreen(page, "preview");
    await page.getByRole("radio", { name: "Side by side" }).click();
    await expect(page).toHaveURL(/diff=split/);
    await checkScreen(page, "preview-split");
    await button(page, "Apply these changes").click();
    await expect(region(page, "Deploy")).toContainText("Revision 2");
    await expect(statusOf(page)).toHaveText("Ready");
    expect(await demo.kubectl("-n", name, "get", "deployment/frontend", "-o", "yaml")).toContain("nginx:1.29-alpine");
    expect(await demo.kubectl("-n", name, "get", "cronjobs", "-o", "name")).toBe("");

    await demo.commit("feature/search", "Rank by relevance");
    await button(page, "Redeploy").click();
    await expect(page.getByRole("main")).toContainText("Rank by relevance");
    await expect(region(page, "Redeploy")).toBeVisible();
    await expect(statusOf(page)).toHaveText("Ready");

    await page.getByRole("button", { name: "More actions" }).click();
    await checkScreen(page, "menu");
    const warning = page.getByRole("dialog").getByText("Stored data is deleted for good");
    await checkStill(page, () => page.getByRole("menuitem", { name: "Tear down" }).click(), warning);
    await checkScreen(page, "teardown");
    await button(page.getByRole("dialog"), "Tear down").click();
    await expect(page.getByRole("heading", { name: "feature/search (shop) is gone" })).toBeVisible();
    expect(await demo.kubectl("get", "namespace", name, "--ignore-not-found")).toBe("");
    await expect(page.getByRole("main")).toContainText(
      `Torn down by ${(await api("GET", `/environments/${name}`)).owner}`,
    );
    await checkScreen(page, "gone");

    await page.getByRole("link", { name: "Launch it again" }).click();
    await expect(page.getByLabel("DATASET")).toHaveValue("full");
    await expect(page).toHaveTitle("Launch feature/search · Offshoot");
  },
);

test("signing in returns to the page that was asked for, and a wrong link is explained", async ({
  page,
  context,
  demo,
  expectedFailures,
}) => {
  // The page may be asking for something at the moment of signing out.
  expectedFailures.push(/status of 401/);
  await context.clearCookies();
  await page.goto("/launch?project=shop&branch=main");
  await page.getByLabel("Link or token").fill("not-the-token");
  await button(page, "Sign in").click();
  await expect(page.getByRole("main")).toContainText("That link does not sign you in");
  await checkScreen(page, "sign-in");
  await page.getByLabel("Link or token").fill(demo.address);
  await button(page, "Sign in").click();
  await expect(page.getByRole("link", { name: "Open its environment" })).toBeFocused();

  await page.getByRole("button", { name: /^Account/ }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page).toHaveURL(/sign-in/);
  await page.goto("/");
  await expect(page).toHaveURL(/sign-in/);
});

test("a link to a launch keeps its branch when Enter comes before the page's scripts", async ({ page }) => {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/_next/static/**/*.js", (route) => released.then(() => route.continue()));
  await page.goto("/launch?project=shop&branch=feature/dark-mode", { waitUntil: "commit" });
  const launch = button(page, "Launch");
  await expect(launch).toBeDisabled();
  await launch.focus();
  await page.keyboard.press("Enter");
  release();
  await expect(launch).toBeEnabled();
  await expect(page).toHaveURL(/branch=feature(\/|%2F)dark-mode/);
});

test("an address that leads nowhere offers the way back", async ({ page, expectedFailures }) => {
  expectedFailures.push(/status of 404/);
  await page.goto("/environments/never-was");
  await expect(page.getByRole("heading", { name: "There is no such environment" })).toBeVisible();
  await checkScreen(page, "no-environment");
  await page.goto("/nowhere");
  await checkScreen(page, "no-page");
  await page.getByRole("link", { name: "All environments" }).click();
  await expect(rowOf(page, "main")).toBeVisible();
});
