import type { Page } from "@playwright/test";
import { checkScreen } from "./check-screen";
import { button, expect, region, rowOf, statusOf, test, visit } from "./fixtures";

const line = (page: Page, name: string) =>
  page
    .getByRole("list", { name: "Components" })
    .getByRole("listitem")
    .filter({ has: page.getByText(name, { exact: true }) });

test("an environment shows each component, and its preview and history say what changed in which", async ({
  page,
  demo,
}) => {
  await visit(page, "/?project=tickets");
  await expect(rowOf(page, "feature/seat-map")).toContainText(/web \w{7} outdated\s*Draw the hall/);
  await checkScreen(page, "components-list");
  await page.getByRole("link", { name: "feature/seat-map", exact: true }).click();
  await expect(line(page, "web")).toContainText(/feature\/seat-map +\w{7} Draw the hall +outdated/);
  await expect(line(page, "api")).toContainText("develop fallback");
  await expect(line(page, "api")).not.toContainText("outdated");
  await checkScreen(page, "components-environment");

  const subject = "<b>Thank</b> @all";
  const commit = await demo.commitTo("web", "feature/seat-map", subject);
  await button(page, "Preview changes").click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText(`Deploy web ${commit.slice(0, 7)} over`);
  await expect(region(page, "Commits")).toContainText("3 commits in web");
  await expect(region(page, "Commits").getByRole("listitem")).toContainText([subject, "Zoom in", "Grey out"]);
  await checkScreen(page, "components-preview");

  await demo.commitTo("web", "feature/seat-map", "Pushed during the review");
  await button(page, "Apply these changes").click();
  await expect(line(page, "web")).toContainText(commit.slice(0, 7));
  await page.getByRole("tab", { name: "History" }).click();
  await expect(region(page, "Revisions")).toContainText("Zoom in on a phone");
  await expect(region(page, "Compare").getByRole("row", { name: /^api/ })).toContainText("The same");
  await expect(region(page, "Compare").getByRole("row", { name: /^web/ })).toContainText(commit.slice(0, 7));
  await checkScreen(page, "components-history");
});

test("a component is set at launch, changed and cleared in the settings, and set again for a new launch", async ({
  page,
  demo,
  api,
  expectedFailures,
}) => {
  expectedFailures.push(/status of 404/);
  async function set(component: string, ref: string) {
    await page.getByRole("button", { name: new RegExp(`^${component}: `) }).click();
    await page.getByPlaceholder("A branch, tag or commit").fill(ref);
    await page.getByRole("option", { name: ref }).first().click();
  }
  await visit(page, "/launch?project=tickets");
  await expect(page.getByRole("option", { name: /feature\/refunds/ })).toContainText(/In web +api/);
  await checkScreen(page, "components-launch");
  await page.keyboard.type("refunds");
  await page.keyboard.press("Enter");
  await expect(button(page, "Launch")).toBeFocused();
  await expect(button(page, "api: Automatic")).toBeHidden();
  await checkScreen(page, "components-launch-form");

  await page.getByRole("button", { name: /^Components/ }).click();
  await set("api", "no-such-tag");
  await button(page, "Launch").click();
  await expect(page.getByRole("main").getByRole("alert")).toContainText("no-such-tag");
  await button(page, "api: no-such-tag").click();
  await expect(page.getByRole("option", { name: /^release\/1.0/ })).toBeVisible();
  await checkScreen(page, "components-picker");
  await page.getByRole("option", { name: /^release\/1.0/ }).click();
  await button(page, "Preview").click();
  await expect(line(page, "api")).toContainText("release/1.0 set");
  await page.reload();
  await page.getByRole("link", { name: "Cancel" }).click();
  await expect(button(page, "api: release/1.0")).toBeVisible();
  await button(page, "Launch").click();
  await expect(statusOf(page)).toHaveText("Ready");
  await expect(line(page, "api")).toContainText("release/1.0 set");
  const name = new URL(page.url()).pathname.split("/").at(-1)!;

  await demo.commitTo("web", "feature/refunds", "Not for a change of settings");
  await page.getByRole("tab", { name: "Settings" }).click();
  await button(page, "Clear api").click();
  await set("mailer", "develop");
  await checkScreen(page, "components-settings");
  await button(page, "Preview these settings").click();
  await expect(region(page, "Commits")).toContainText("Changes from release/1.0 to feature/refunds.");
  await checkScreen(page, "components-settings-preview");
  await page.getByRole("link", { name: "Cancel" }).click();
  await expect(button(page, "mailer: develop")).toBeVisible();
  await button(page, "Preview these settings").click();
  await button(page, "Apply these changes").click();
  await expect(line(page, "api")).toContainText("feature/refunds");
  await expect(line(page, "web")).toContainText("Add a button to return a ticket");

  await api("DELETE", `/environments/${name}`);
  await page.getByRole("link", { name: "Launch it again" }).click();
  await expect(button(page, "mailer: develop")).toBeVisible();
  await expect(button(page, "api: Automatic")).toBeVisible();
});
