import { checkScreen } from "./check-screen";
import { button, expect, statusOf, test, visit } from "./fixtures";

// The server refuses the name that is taken.
test.use({ expectedFailures: [/status of 409/] });

test("a second environment has its own data set, which outlasts a push, an edit's preview and a reset", async ({
  page,
  demo,
  api,
  launch,
}) => {
  const first = await launch("feature/two-data-sets");
  const name = "two-data-sets-full";
  const dataset = async (of: string) => (await api("GET", `/environments/${of}`)).parameters.DATASET;
  const volume = (of: string) => demo.kubectl("-n", of, "get", "pvc", "-o", "jsonpath={.items[*].metadata.uid}");

  await visit(page, "/launch?project=shop&branch=feature/two-data-sets");
  await button(page, "Launch another").click();
  await page.getByLabel("Name", { exact: true }).fill(first);
  await page.getByLabel("DATASET").selectOption("full");
  await button(page, "Launch").click();
  await expect(page.getByRole("main")).toContainText(`There is an environment named ${first} already`);
  await checkScreen(page, "launch-another");
  await page.getByLabel("Name", { exact: true }).fill("Two data sets full");
  await button(page, "Launch").click();
  await expect(page).toHaveURL(new RegExp(`/environments/${name}$`));
  await expect(statusOf(page)).toHaveText("Ready");

  const commit = await demo.commit("feature/two-data-sets", "Sort by price");
  await button(page, "Redeploy").click();
  await expect(page.getByRole("main")).toContainText("Sort by price");
  await page.getByRole("tab", { name: "Settings" }).click();
  await page.getByLabel("DATASET").selectOption("small");
  await button(page, "Preview these settings").click();
  await expect(page.locator("ins", { hasText: "small" }).first()).toBeVisible();
  expect([await dataset(first), await dataset(name)]).toEqual(["small", "full"]);

  await demo.commit("feature/two-data-sets", "Not for the reset");
  const before = [await volume(first), await volume(name)];
  await visit(page, `/environments/${name}?tab=settings`);
  await expect(statusOf(page)).toHaveText("Ready");
  await button(page, "Reset…").click();
  await expect(page.getByRole("list", { name: "Stored data" })).toContainText("mysql");
  await checkScreen(page, "reset");
  await button(page.getByRole("dialog"), "Reset").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect
    .poll(() => api("GET", `/environments/${name}`))
    .toMatchObject({
      commit,
      status: "ready",
      operations: expect.arrayContaining([expect.objectContaining({ type: "reset", outcome: "ready" })]),
    });
  expect(await dataset(name)).toBe("full");
  expect(await volume(first)).toBe(before[0]);
  expect(await volume(name)).not.toBe(before[1]);

  await visit(page, "/?q=two-data-sets");
  await expect(page.getByRole("row").filter({ hasText: name })).toHaveCount(1);
  for (const each of [first, name]) await api("DELETE", `/environments/${each}`);
});
