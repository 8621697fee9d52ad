import { checkScreen } from "./check-screen";
import { checkStill } from "./check-still";
import { button, expect, region, statusOf, test, visit } from "./fixtures";
import { choose, press, tabTo } from "./keys";

test("a developer finds why a branch fails, and previews and applies its fix, from the keyboard", async ({
  page,
  demo,
  api,
}) => {
  const branch = "keyboard/crash";
  const crash = '      annotations: { sandbox.offshoot.dev/crash: "fatal: no queue" }\n';
  await demo.commit(branch, "Use a queue", {
    "deploy/frontend.yaml": (text) => text.replace(/template:\n +metadata:\n/, `$&${crash}`),
  });
  const { environment } = await api("POST", "/deploys", { project: "shop", branch });
  await visit(page, "/?q=keyboard/crash");
  await press(page, page.getByRole("link", { name: branch, exact: true }));
  await expect(page).toHaveTitle(`Failed · ${branch} (shop) · Offshoot`);
  await expect(page.locator("link[rel=icon]")).toHaveAttribute("href", "/icons/failed.svg");

  const problems = region(page, "Problems");
  await press(page, button(problems, "Evidence"));
  await expect(problems.locator("pre")).toBeVisible();
  await press(page, button(problems, "Logs"));
  await expect(page.getByRole("tab", { name: "Logs" })).toBeFocused();
  await expect(page.getByRole("log")).toContainText("fatal: no queue");
  await expect(button(page, "Download")).toBeInViewport();
  await page.keyboard.press("ArrowRight");
  await expect(page.getByRole("tab", { name: "Terminal" })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "The demo's pods are simulated" })).toBeVisible();

  await demo.commit(branch, "Start the queue", { "deploy/frontend.yaml": (text) => text.replace(crash, "") });
  await tabTo(page, button(page, "Preview changes"));
  await checkStill(page, () => page.keyboard.press("Enter"), region(page, "Changes"));
  await press(page, button(page, "Skip the changes"));
  await page.keyboard.press("Tab");
  await expect(page.getByRole("link", { name: "Cancel" })).toBeFocused();
  await press(page, button(page, "Apply these changes"));
  await expect(page).toHaveTitle(`Ready · ${branch} (shop) · Offshoot`);
  await expect(page.locator("link[rel=icon]")).toHaveAttribute("href", "/icons/ready.svg");

  await demo.kubectl("-n", environment, "patch", "configmap/settings", "-p", '{"data":{"DEBUG":"1"}}');
  await checkStill(page, () => visit(page, `/environments/${environment}`), button(page, "Reset drift"));
});

test("a tester launches a branch with a long name, shares it and tears it down, from the keyboard", async ({
  page,
  demo,
  api,
}) => {
  const branch = `keyboard/${"pay-with-gift-cards-".repeat(9)}second-half`;
  await demo.commit(branch, "Take gift cards");
  await visit(page, "/");
  await press(page, page.getByRole("link", { name: "Launch branch" }));
  await expect(page.getByRole("combobox", { name: "Search branches" })).toBeFocused();
  await page.keyboard.type("second-half");
  await page.keyboard.press("Enter");
  await press(page, page.getByLabel("DATASET"), "ArrowDown");
  await press(page, button(page, "Launch"));
  await expect(statusOf(page)).toHaveText("Ready");
  // Names that begin alike differ at the end.
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(/^keyboard\/.{15,40}….{0,20}second-half$/);
  const name = new URL(page.url()).pathname.split("/").at(-1)!;
  expect(await api("GET", `/environments/${name}`)).toMatchObject({ branch, parameters: { DATASET: "full" } });
  await tabTo(page, page.getByRole("link", { name: "Open", exact: true }));

  const menu = page.getByRole("button", { name: "More actions" });
  await press(page, menu);
  await choose(page, "Copy link");
  await expect(page.getByText("Copied the link")).toBeVisible();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  await expect(menu).toBeFocused();
  await press(page, menu);
  await choose(page, "Reset…");
  await expect(page.getByRole("list", { name: "Stored data" })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(menu).toBeFocused();

  await press(page, menu);
  await choose(page, "Tear down…");
  await expect(button(page.getByRole("dialog"), "Tear down")).toBeEnabled();
  await checkScreen(page, "teardown-long-name");
  await tabTo(page, page.getByLabel("Reason"));
  await page.keyboard.type("Passed");
  await page.keyboard.press("Enter");
  await expect(page).toHaveTitle(/^Delet/);

  await page.goto(link);
  await expect(page.getByRole("main")).toContainText(/by \S+ .*: Passed/);
  await press(page, page.getByRole("link", { name: "Launch it again" }));
  await expect(page).toHaveURL(/second-half&set=DATASET(=|%3D)full/);
});
