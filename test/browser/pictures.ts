import { button, expect, region, rowOf, test, visit } from "./fixtures";

// Not a check: `npm run screenshots` runs this for the pictures in the README and the docs.

test.use({ viewport: { width: 1280, height: 820 }, deviceScaleFactor: 1.5 });

test("the pictures are taken from the running demo", async ({ page }) => {
  const take = async (name: string) => {
    await page.mouse.move(0, 0);
    await page.screenshot({ path: `docs/images/${name}.png` });
  };
  const open = (branch: string) => page.getByRole("link", { name: branch, exact: true }).click();

  await visit(page, "/");
  await expect(page.getByRole("row").filter({ hasText: "Deploying" })).toHaveCount(0);
  await expect(rowOf(page, "feature/single-sign-on")).toContainText("Failed");
  await expect(rowOf(page, "feature/waiting-list")).toContainText("Sleeping");
  await take("environments");

  await open("feature/single-sign-on");
  await expect(region(page, "Timeline")).toContainText("Failed");
  await expect(region(page, "Drift")).toContainText("Nothing was changed");
  await take("problem");

  await visit(page, "/");
  await open("fix/login");
  await button(page, "Preview changes").click();
  await expect(region(page, "Changes")).toBeVisible();
  await take("preview");

  await visit(page, "/cleanup");
  await expect(rowOf(page, "feature/wishlist")).toContainText("Branch deleted");
  await expect(page.getByRole("rowheader", { name: /seat-prices/ })).toBeVisible();
  await take("clean-up");
});
