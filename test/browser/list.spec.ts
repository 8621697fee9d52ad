import { checkScreen } from "./check-screen";
import { checkStill } from "./check-still";
import { button, expect, rowOf, test, visit } from "./fixtures";

test("the first paint has the data in it", async ({ context }) => {
  const html = await (await context.request.get("/?q=team%3Dcheckout")).text();
  expect(html).toContain(">fix/login<");
  expect(html).not.toContain(">chore/drop-report<");
});

test("filters are in the address, and Back undoes them", async ({ page }) => {
  await checkStill(page, () => visit(page, "/"), rowOf(page, "fix/login"));
  await button(rowOf(page, "fix/login"), "team=checkout").click();
  await expect(page.getByRole("searchbox")).toHaveValue("team=checkout");
  await expect(page).toHaveURL(/q=team/);
  await expect(rowOf(page, "main")).toHaveCount(0);

  await button(page, "Status").click();
  await page.getByRole("menuitemradio", { name: "Failed" }).click();
  await expect(page).toHaveURL(/status=failed/);
  await expect(page.getByRole("rowheader")).toHaveText([/feature\/single-sign-on/]);
  await page.goBack();
  await expect(rowOf(page, "fix/login")).toBeVisible();

  await page.getByRole("searchbox").fill("team in (");
  await expect(page.getByRole("search")).toContainText("is not valid");
  await page.getByRole("searchbox").fill("no-such-words");
  await expect(page.getByRole("heading", { name: "No environment matches" })).toBeVisible();
  await checkScreen(page, "list-no-match");
  await button(page, "Clear the filters").click();

  await button(page, "Group by label").click();
  await page.getByRole("menuitemradio", { name: "team" }).click();
  await expect(page.getByRole("rowheader", { name: /^team=platform \d/ })).toBeVisible();
  await checkScreen(page, "list-grouped");
});

test("rows hold still under the pointer, and selected ones are redeployed and torn down together", async ({
  page,
  demo,
  launch,
  api,
}) => {
  const labels = { batch: "bulk" };
  const first = await launch("bulk/first", {}, labels);
  await visit(page, "/?q=batch%3Dbulk");
  await rowOf(page, "bulk/first").hover();
  const place = await rowOf(page, "bulk/first").boundingBox();
  await launch("bulk/second", {}, labels);
  await expect(button(page, "Show 1 new")).toBeVisible();
  expect(await rowOf(page, "bulk/first").boundingBox()).toEqual(place);
  await page.mouse.move(0, 0);
  await expect(page.getByRole("rowheader")).toHaveText([/bulk\/second/, /bulk\/first/]);

  const commit = await demo.commit("bulk/first", "Move on");
  await page.getByLabel("Select all").check();
  await checkScreen(page, "list-selection");
  await button(page.getByRole("group", { name: "Selection" }), "Redeploy").click();
  await button(page, "Redeploy 2 environments").click();
  await expect(page.getByRole("dialog")).toContainText("2 redeployed");
  await button(page, "Done").click();
  await expect(rowOf(page, "bulk/first")).toContainText(commit.slice(0, 7));
  await expect(page.getByRole("row").filter({ hasText: "Ready" })).toHaveCount(2);

  await page.getByLabel("Select all").check();
  await button(page, "Tear down").click();
  await expect(page.getByRole("dialog")).toContainText("Stored data in 2 environments");
  await button(page, "Tear down 2 environments").click();
  await expect(page.getByRole("dialog")).toContainText("2 gone");
  await button(page, "Done").click();
  await page.mouse.move(0, 0);
  await expect(page.getByRole("heading", { name: "No environment matches" })).toBeVisible();
  expect((await api("GET", `/environments/${first}`)).status).toBe("deleted");
});
