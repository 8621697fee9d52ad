import { checkScreen } from "./check-screen";
import { button, expect, region, visit } from "./fixtures";
import { test } from "./two-people";

const branch = "qa/pay";

test("environments of one branch, in one project or in two, read differently wherever they are named", async ({
  demo,
  team,
  open,
}) => {
  await demo.commit(branch, "Pay by card");
  const developer = await team.signIn("developer");
  const labels = { purpose: "qa", ticket: "pay-12" };
  for (const target of [{ project: "store" }, { project: "store", name: "pay-full" }, { project: "outlet" }])
    await developer.json("POST", "/deploys?wait=ready", { ...target, branch, labels, parameters: { REPLICAS: "1" } });
  const page = await open("operator", "/");
  const dialog = page.getByRole("dialog");
  const isCut = (cell: HTMLElement) => cell.scrollWidth > cell.clientWidth;
  expect(await page.getByRole("cell", { name: "developer@example.com" }).first().evaluate(isCut)).toBe(false);
  await page.getByRole("row").filter({ hasText: "pay-full" }).getByRole("button", { name: "+3 more labels" }).click();
  await expect(page.getByRole("menuitem")).toHaveText([/=/, /=/, /=/]);
  await page.keyboard.press("Escape");
  await checkScreen(page, "names-list");

  for (const title of ["qa/pay (store)", "qa/pay (pay-full, store)", "qa/pay (outlet)"]) {
    await button(page, `More actions for ${title}`).click();
    await page.getByRole("menuitem", { name: "Reset…" }).click();
    await expect(dialog.getByRole("heading", { level: 2 })).toHaveText(`Reset ${title}?`);
    await button(dialog, "Cancel").click();
  }

  const inLists = [/^qa\/pay outlet/, /^qa\/pay pay-full · store/, /^qa\/pay store/];
  await page.getByLabel("Select all").check();
  await button(page.getByRole("group", { name: "Selection" }), "Sleep").click();
  await expect(region(page, "To be put to sleep").getByRole("listitem")).toHaveText(inLists);
  await checkScreen(page, "names-review");
  await button(page, "Put 3 environments to sleep").click();
  await expect(dialog.getByRole("status")).toHaveText("3 put to sleep");
  await expect(dialog.getByRole("listitem")).toHaveText(inLists);
  await checkScreen(page, "names-results");

  await visit(page, `${team.origin}/cleanup?show=all`);
  await expect(page.getByRole("rowheader").filter({ hasText: "pay-full · store" })).toHaveCount(1);
  await checkScreen(page, "names-cleanup");
  await page.setViewportSize({ width: 1280, height: 800 });
  await visit(page, `${team.origin}/activity?q=qa/pay&action=sleep`);
  for (const name of ["qa/pay pay-full · store", "qa/pay store", "qa/pay outlet"])
    await expect(page.getByRole("row").filter({ hasText: name })).toHaveCount(1);
  expect(await page.getByRole("cell", { name: "operator@example.com" }).first().evaluate(isCut)).toBe(false);
  await checkScreen(page, "names-activity");

  const viewer = await open("viewer", "/");
  await viewer.goto(`${team.origin}/go/pay-full`);
  await expect(viewer.getByRole("heading")).toHaveText("qa/pay (pay-full, store) is asleep");
});
