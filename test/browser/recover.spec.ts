import { checkScreen } from "./check-screen";
import { button, expect, statusOf, test, visit } from "./fixtures";

test.use({ expectedFailures: [[/404.*environments\/leftover_/], { scope: "test" }] });

test("an environment that has lost its record is recovered from its own address", async ({ page, demo, launch }) => {
  const name = await launch("fix/lost-record");
  await demo.kubectl("-n", "offshoot-system", "delete", "configmap", `offshoot-env-${name}`);
  await visit(page, `/environments/${name}`);
  await expect(page).toHaveURL(/leftover_/);
  await checkScreen(page, "leftover");
  await button(page, "Recover…").click();
  await expect(page.getByRole("dialog")).toContainText("Nothing in it changes.");
  await checkScreen(page, "recover-review");
  await button(page, "Recover 1 environment").click();
  await expect(page).toHaveURL(`/environments/${name}`);
  await expect(statusOf(page)).toHaveText("Ready");
  // The page in between has no icon of its own.
  const icon = await page.request.get(new URL("/favicon.ico", page.url()).href);
  expect(icon.headers()["content-type"]).toBe("image/svg+xml");
});
