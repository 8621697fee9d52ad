import AxeBuilder from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { join } from "node:path";
import { checkTabOrder } from "./check-tab-order";

const wide = { width: 1280, height: 900 };
const narrow = { width: 375, height: 812 };

const folder = process.env.OFFSHOOT_SCREENSHOTS;

/** Each theme and each width once. With a folder for screenshots it is all four, and a picture of each is kept there. */
const variants = [
  ...(folder
    ? ([
        { colorScheme: "light", size: narrow },
        { colorScheme: "dark", size: wide },
      ] as const)
    : []),
  { colorScheme: "dark", size: narrow },
  { colorScheme: "light", size: wide },
] as const;

/** Holds what is on screen to axe, and to fitting the window. With screenshots, it is also walked with the keyboard. */
export async function checkScreen(page: Page, name: string) {
  for (const { colorScheme, size } of variants) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${size.width}.png`) });

    // Or else its whole script is sent and compiled again, twice for each run.
    const axeSource = (await page.evaluate(() => "axe" in window)) ? ";" : undefined;
    const axe = new AxeBuilder({ page, axeSource }).options({
      resultTypes: ["violations"],
      rules: { "target-size": { enabled: true } },
    });
    // Only these depend on the theme or the width, and a whole run is slow.
    if (size === narrow)
      axe.withRules(["color-contrast", "target-size", "scrollable-region-focusable", "button-name", "link-name"]);
    // The other mode opens a page for each run, to look into frames, and there are none.
    const { violations } = await axe.setLegacyMode().analyze();
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect.soft(found, `${name}, ${colorScheme}, ${size.width} px`).toEqual([]);
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect.soft(overflow, `${name} scrolls sideways at ${size.width} px`).toBeLessThanOrEqual(0);
  }
  if (folder) await checkTabOrder(page, name);
}
