import { text } from "node:stream/consumers";
import { checkScreen } from "./check-screen";
import { button, expect, region, test, visit } from "./fixtures";

test("Usage shows what the demo has measured and no more, by keyboard and as CSV", async ({ page }) => {
  await visit(page, "/cleanup?show=all");
  await expect(
    page
      .getByRole("cell")
      .filter({ hasText: /about \$[\d.]+ a month/ })
      .first(),
  ).toBeVisible();
  await page.getByRole("link", { name: "Usage", exact: true }).click();
  await expect(page.getByRole("table", { name: "Usage by project" })).toContainText(/shop.*\$/);
  await expect(region(page, "Requested")).toContainText("An estimate from requests");
  await checkScreen(page, "usage");

  const chart = page.getByRole("slider", { name: "Estimated cost each day, by project" });
  await chart.press("Home");
  await expect(chart).toHaveAttribute("aria-valuetext", /^\w+ \d+\. Not measured$/);

  await button(page, "By Project").click();
  await page.getByRole("menuitemradio", { name: "Label team" }).click();
  await expect(page.getByRole("table", { name: "Usage by team" })).toContainText("storefront");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export CSV" }).click(),
  ]);
  expect(await text(await download.createReadStream())).toMatch(/date,label:team,[^]*,storefront,/);

  await visit(page, "/usage?project=absent");
  await expect(page.getByRole("heading", { name: "No usage in this time" })).toBeVisible();
});
