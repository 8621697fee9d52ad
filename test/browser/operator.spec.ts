import type { Locator, Page } from "@playwright/test";
import { checkScreen } from "./check-screen";
import { checkStill } from "./check-still";
import { button, expect, region, rowOf, statusOf, test, visit } from "./fixtures";

const long = `ops/${"move-the-session-store-".repeat(8)}at-long-last`;
const pointed = (page: Page) => page.getByRole("option", { selected: true });

async function tabTo(page: Page, target: Locator) {
  await expect(target).toBeVisible();
  for (let presses = 0; presses < 60; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  await expect(target).toBeFocused();
}

async function find(page: Page, text: string) {
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("combobox")).toBeFocused();
  await page.keyboard.type(text);
}

async function command(page: Page, text: string) {
  await find(page, text);
  await expect(pointed(page)).toContainText(text);
  await page.keyboard.press("Enter");
}

test("ops holds one environment, tears down the others and sees that they are gone, by keyboard alone", async ({
  page,
  launch,
  api,
}) => {
  const [, doomed] = await Promise.all(["ops/kept", "ops/old", long].map((each) => launch(each, {}, { batch: "ops" })));
  const { keyboard } = page;
  const dialog = page.getByRole("dialog");
  await visit(page, "/");
  await tabTo(page, page.getByRole("searchbox"));
  await keyboard.type("batch=ops");
  await expect(page.getByRole("rowheader")).toHaveCount(3);
  await expect(rowOf(page, long).getByText("at-long-last", { exact: true })).toBeInViewport({ ratio: 1 });

  const menu = button(page, "More actions for ops/kept (shop)");
  await tabTo(page, menu);
  await keyboard.press("Enter");
  await expect(page.getByRole("menuitem").first()).toBeFocused();
  await keyboard.press("h");
  await expect(page.getByRole("menuitem", { name: "Hold…" })).toBeFocused();
  await keyboard.press("Enter");
  await expect(page.getByLabel("Reason")).toBeFocused();
  await keyboard.type("Still needed\n");
  await expect(rowOf(page, "ops/kept")).toContainText("Held");
  await expect(menu).toBeFocused();

  await command(page, "Go to Clean-up");
  await expect(page).toHaveURL(/cleanup/);
  await tabTo(page, page.getByRole("searchbox"));
  await keyboard.type("batch=ops");
  await expect(button(page, "Show 3 environments in use")).toBeVisible();
  await command(page, "Show 3 environments in use");
  await expect(page.getByRole("rowheader")).toHaveCount(3);
  await tabTo(page, page.getByLabel("Select all"));
  await keyboard.press("Space");
  await expect(page.getByRole("group", { name: "Selection" })).toContainText("2 selected, 1 passed over");
  await checkStill(page, () => command(page, "Tear down 2 selected"), region(page, "To be deleted"));

  // The review is in the address, and the selection stays with the tab.
  await page.goBack();
  await expect(dialog).toBeHidden();
  await page.goForward();
  await page.reload();
  await expect(region(page, "To be deleted")).toContainText("ops/old");
  await checkScreen(page, "review-long-name");
  await tabTo(page, button(page, "Tear down 2 environments"));
  await keyboard.press("Enter");
  await expect(dialog.getByRole("status")).toHaveText("2 gone");
  await keyboard.press("Escape");
  await expect(page.getByRole("rowheader")).toHaveText([/ops\/kept/]);
  expect((await api("GET", `/environments/${doomed}`)).status).toBe("deleted");

  await command(page, "Go to Activity");
  await expect(page.getByRole("row").filter({ hasText: "at-long-last" }).first()).toContainText("Deleted");
});

test("the palette reaches an environment that is not on the page, its actions, and the screen's own", async ({
  page,
}) => {
  await visit(page, "/?q=no-such-words");
  await checkStill(page, () => find(page, ""), page.getByRole("option").filter({ hasText: "Ready" }).first());
  await checkScreen(page, "palette");
  await page.keyboard.type("fix/login");
  await expect(page.getByRole("option")).toHaveText([/fix\/login/]);
  await page.keyboard.press("Tab");
  await expect(page.getByRole("option")).toContainText(["Preview changes", "Redeploy", "Sleep", "Tear down…"]);
  await page.keyboard.type("tear\n");
  await expect(page.getByRole("dialog", { name: /Tear down.*login/ })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();

  await find(page, "fix/login\n");
  await expect(statusOf(page)).toHaveText("Ready");
  await command(page, "Show History");
  await expect(page).toHaveURL(/tab=history/);
  await command(page, "Go to Settings: API tokens");
  await expect(button(page, "New token…")).toBeVisible();
  await command(page, "New token");
  await expect(page.getByRole("dialog", { name: "New API token" })).toBeVisible();
});

test("nothing moves on the operator's screens as their data arrives", async ({ page }) => {
  await checkStill(page, () => visit(page, "/cleanup?show=all"), rowOf(page, "fix/login"));
  await checkStill(page, () => visit(page, "/activity"), page.getByRole("table"));
  await checkStill(page, () => visit(page, "/settings?tab=checks"), region(page, "Rights"));
});

test("the list works before the scripts of its dialogs and of the model's shapes have come", async ({ context }) => {
  const html = await (await context.request.get("/")).text();
  const scripts = [...new Set(html.match(/\/_next\/static\/[\w/.~-]+\.js/g))];
  const code = (await Promise.all(scripts.map(async (path) => (await context.request.get(path)).text()))).join("");
  expect(code).toContain("Search, or a label selector");
  for (const mark of ["ZodError", "cmdk-root", "Skip the rest"]) expect(code.includes(mark), mark).toBe(false);
});
