import { expect, type Locator, type Page } from "@playwright/test";

/** More presses than this is no way to get anywhere. */
const mostPresses = 60;

/** Goes to a control with Tab or Shift+Tab, where it must show that it has the focus. */
export async function tabTo(page: Page, target: Locator) {
  await expect(target).toBeVisible();
  for (let presses = 0; presses < mostPresses; presses++) {
    const { there, ahead } = await target.evaluate((element) => ({
      there: element === document.activeElement,
      ahead: Boolean(document.activeElement!.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING),
    }));
    if (there) return expect(target).not.toHaveCSS("outline-style", "none");
    await page.keyboard.press(ahead ? "Tab" : "Shift+Tab");
  }
  throw new Error(`${mostPresses} keys did not lead to ${target}`);
}

export async function press(page: Page, target: Locator, key = "Enter") {
  await expect(target).toBeEnabled();
  await tabTo(page, target);
  await page.keyboard.press(key);
}

/** Takes an item of the menu that is open. */
export async function choose(page: Page, name: string) {
  const item = page.getByRole("menuitem", { name });
  await expect(item).toBeEnabled();
  const items = await page.getByRole("menuitem", { disabled: false }).all();
  for (const each of items) {
    // A menu moves the focus a moment after the key.
    await expect(each).toBeFocused();
    if ((await item.and(each).count()) > 0) break;
    await page.keyboard.press("ArrowDown");
  }
  await page.keyboard.press("Enter");
}
