import { readFileSync, writeFileSync } from "node:fs";
import { checkScreen } from "./check-screen";
import { button, expect, region, test, visit } from "./fixtures";

test("Settings follows offshoot.yaml as it is edited, and says what is wrong with it", async ({ page, demo }) => {
  const original = readFileSync(demo.config, "utf8");
  const addBlog = (more: string) =>
    writeFileSync(demo.config, original.replace(/^projects:\n/m, `$&  blog: {source: {directory: ./blog}, ${more}}\n`));
  try {
    await visit(page, "/settings?tab=projects");
    await expect(region(page, "shop")).toContainText("One for each environment");

    addBlog("ttl: 2d, caps: {perPerson: 2}, sleep: {after: 4h}, allow: {kinds: [Certificate]}, helm: {}");
    await expect(region(page, "blog")).toContainText("kinds: [Certificate]");
    addBlog("ttl: soon");
    await expect(region(page, "Problems of the last edit")).toContainText("projects.blog.ttl");
    await expect(region(page, "blog")).toContainText("2d");
    await expect(page.getByRole("complementary", { name: "Refused edit" })).toBeVisible();
    await checkScreen(page, "settings-projects");

    await page.getByRole("tab", { name: "Checks" }).click();
    await expect(region(page, "Configuration")).toContainText("Failed: offshoot.yaml");
    await expect(region(page, "Rights")).toContainText("Passed: Records");
    await expect(region(page, "Remotes")).toContainText("Correct source.directory");
    await checkScreen(page, "settings-checks");
  } finally {
    writeFileSync(demo.config, original);
  }
  await expect(async () => {
    await button(page, "Check again").click();
    await expect(page.getByRole("tabpanel").getByRole("status")).not.toContainText("failed", { timeout: 1000 });
  }).toPass();
});

test("an environment that was deployed without the gate is shown as open until a deploy puts it behind it", async ({
  page,
  demo,
  api,
  offshoot,
}) => {
  const name = "gate-later";
  await offshoot("deploy", name, "--project", "tickets", "--branch", "main", "--config", demo.config, "--no-wait");
  await visit(page, `/?q=${name}`);
  await expect(page.getByRole("row").filter({ hasText: "Open to anybody" })).toHaveCount(1);
  await checkScreen(page, "open-list");
  await visit(page, `/environments/${name}`);
  await expect(page.getByRole("main")).toContainText("Anybody who knows its address can open it");
  await api("POST", `/environments/${name}/redeploy?wait=applied`, {});
  await expect(page.getByText("Team only")).toBeVisible();
  await page.close();
  await api("DELETE", `/environments/${name}`);
});
