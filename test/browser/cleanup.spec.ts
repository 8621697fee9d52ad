import { checkScreen } from "./check-screen";
import { button, expect, region, rowOf, statusOf, test, visit } from "./fixtures";

const cart = "review-fix-cart-t-l9fp4a";

test("another tool's environment is in the list, and its page says what it is made of", async ({ page }) => {
  await visit(page, "/?q=gift");
  await expect(rowOf(page, "feature/gift-cards")).toContainText(/Unmanaged.*Ready.*0\.1 cores/);
  await page.getByRole("link", { name: "feature/gift-cards", exact: true }).click();
  await expect(statusOf(page)).toHaveText("Ready");
  await expect(page.getByRole("list", { name: "Objects" }).getByRole("listitem")).toHaveText([/Deployment/, /Service/]);
  await expect(page.getByRole("group", { name: "Live YAML" })).toContainText("nginx");
  await checkScreen(page, "unmanaged");
});

test("ops selects all that is stale, reviews it, closes the tab, and finds a result for each", async ({
  page,
  context,
  demo,
  api,
}) => {
  await visit(page, "/cleanup");
  await expect(rowOf(page, "spike/loyalty-points")).toContainText("Not deployed for 20 days");
  await expect(rowOf(page, "feature/wishlist")).toContainText("Branch deleted");
  await expect(rowOf(page, cart)).toContainText(/Unmanaged.*Matches no branch.*5 GiB/);
  const others = Array(3).fill(/cart|graphql|seat-prices/);
  await expect(page.getByRole("rowheader")).toHaveText([/loyalty/, /wishlist/, ...others]);
  await expect(page.getByRole("link", { name: /^Clean-up.*5 stale$/ })).toBeVisible();
  await expect(page.getByRole("img", { name: /^7–30 days: [\d.]+ cores/ })).toBeVisible();
  await page.getByLabel("Select all").check();
  await checkScreen(page, "cleanup");

  await button(page, "Tear down").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("Stored data in 4 environments");
  await dialog.getByText(`PersistentVolumeClaim/uploads-${cart}`).first().click();
  await expect(region(page, "To be deleted")).toContainText(`Service/${cart}`);
  await checkScreen(page, "cleanup-review");
  const [held] = (await api("GET", "/environments?q=loyalty")).items;
  await api("POST", `/environments/${held.name}/hold`, { reason: "Still needed" });
  await button(page, "Tear down 5 environments").click();
  await expect(page).toHaveURL(/bulk=/);
  await page.close();

  const later = await context.newPage();
  await visit(later, "/cleanup");
  await button(later, "Recent actions").click();
  await later.getByRole("menuitem", { name: /Tear down 5 environments/ }).click();
  await expect(later.getByRole("dialog").getByRole("status")).toHaveText("4 gone, 1 skipped");
  await expect(later.getByRole("list", { name: "Results" }).getByRole("listitem").first()).toContainText(
    /loyalty.*Still needed/,
  );
  await checkScreen(later, "cleanup-results");
  await button(later, "Done").click();
  await later.mouse.move(0, 0);
  await expect(later.getByRole("rowheader")).toHaveText([/loyalty/]);
  await expect(rowOf(later, "spike/loyalty-points")).toContainText("Select all passes over it");

  expect(await demo.kubectl("get", "namespaces", "-o", "name")).not.toMatch(/wishlist|graphql|seat-prices/);
  expect((await demo.kubectl("get", "deploy,svc,pvc", "-n", "shop-scripts", "-o", "name")).trim().split("\n")).toEqual([
    "deployment.apps/cache",
    "deployment.apps/review-feature-gi-0nr5c2",
    "service/review-feature-gi-0nr5c2",
  ]);
});
