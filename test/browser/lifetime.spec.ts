import type { Page } from "@playwright/test";
import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import { cli } from "../support/demo";
import { startServer } from "../support/server";
import { checkScreen } from "./check-screen";
import { button, expect, region, rowOf, statusOf, test, visit } from "./fixtures";

async function choose(page: Page, action: string) {
  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: action, exact: true }).click();
}

test("an environment is extended, held and put to sleep, its link wakes it, and Activity outlasts it", async ({
  page,
  demo,
  api,
  launch,
  expectedFailures,
}) => {
  // The gate shows its own waking page for a moment after a wake.
  expectedFailures.push(/status of 503.*\.localhost/);
  const name = await launch("lifetime/checkout");
  const dialog = page.getByRole("dialog");
  const launched = await api("GET", `/environments/${name}`);
  await visit(page, `/environments/${name}`);

  await choose(page, "Extend…");
  await dialog.getByRole("radio", { name: "3 days" }).click();
  await checkScreen(page, "extend");
  await button(dialog, "Extend").click();
  await expect(page.getByRole("main")).toContainText("Expires in 10 days");
  const { expiresAt } = await api("GET", `/environments/${name}`);
  expect(Date.parse(expiresAt) - Date.parse(launched.expiresAt)).toBe(3 * 864e5);

  await choose(page, "Hold…");
  await dialog.getByLabel("Reason").fill("=Testing <b>checkout</b>");
  await checkScreen(page, "hold");
  await button(dialog, "Hold").click();
  await expect(page.getByRole("main")).toContainText(/Held by \S+: =Testing <b>checkout<\/b>/);

  await choose(page, "Sleep");
  await button(dialog, "Sleep anyway").click();
  await expect(statusOf(page)).toHaveText("Sleeping");
  await expect(region(page, "Asleep")).toContainText("Its data is kept");
  await expect.poll(() => demo.kubectl("-n", name, "get", "pods", "-o", "name")).toBe("");
  await checkScreen(page, "asleep");

  await visit(page, "/?q=lifetime/checkout");
  const row = rowOf(page, "lifetime/checkout");
  await expect(row).toContainText("Held");
  await expect(row.getByRole("link", { name: "Open" })).toHaveAttribute("href", `/go/${name}`);

  // This keeps the wake from ending until its page has been looked at.
  const readyAfter = (minReadySeconds: number) =>
    demo.kubectl("-n", name, "patch", "deployment/frontend", "-p", JSON.stringify({ spec: { minReadySeconds } }));
  await readyAfter(500);
  await page.addInitScript(() => {
    const fills: number[] = ((window as any).fills = []);
    new MutationObserver(() => {
      const bar = document.querySelector("[role=progressbar]");
      if (bar) fills.push(Number(bar.ariaValueNow) / Number(bar.ariaValueMax));
    }).observe(document, { subtree: true, childList: true, attributes: true });
  });
  await page.goto(`/go/${name}/cart?item=1`);
  await expect(page.getByRole("heading", { name: "Waking lifetime/checkout (shop)" })).toBeVisible();
  await expect(page.getByRole("listitem").filter({ hasText: "mysql" })).toContainText("Running");
  const fills: number[] = await page.evaluate(() => (window as any).fills);
  expect(fills, "the bar only ever grows").toEqual(fills.toSorted((a, b) => a - b));
  expect(fills.at(-1)).toBeGreaterThan(0);
  expect(fills.at(-1)).toBeLessThan(1);
  await checkScreen(page, "waking");
  await readyAfter(0);
  await expect(page).toHaveURL(`${launched.url}/cart?item=1`);
  await expect(page.locator("body")).toContainText(launched.commit.slice(0, 7));
  await expect.poll(async () => (await api("GET", `/environments/${name}`)).operations[0].outcome).toBe("ready");

  await visit(page, `/environments/${name}`);
  await choose(page, "Tear down…");
  await expect(dialog).toContainText("is held by");
  await dialog.getByLabel("Reason").fill("The test is over");
  await button(dialog, "Tear down").click();
  await expect(page.getByRole("heading", { name: "lifetime/checkout (shop) is gone" })).toBeVisible();
  await page.goto(`/go/${name}`);
  await expect(page.getByRole("main")).toContainText(/Torn down by \S+ .*: The test is over/);
  await expect(page.getByRole("link", { name: "Launch it again" })).toBeVisible();

  await page.getByRole("link", { name: "Its activity" }).click();
  await expect(page.locator("header kbd")).toHaveText(/K/);
  const rows = page.getByRole("table", { name: "Activity" }).getByRole("row");
  await expect(rows).toHaveText([
    /^When/,
    /Teardown.*Deleted.*The test is over/,
    /Wake.*Ready.*Its link was opened/,
    /Sleep.*Sleeping/,
    /Hold.*=Testing <b>checkout<\/b>/,
    /Extend/,
    /Deploy.*Ready/,
  ]);
  await checkScreen(page, "activity");
  await page.getByLabel("Search the activity").fill("testing");
  await expect(rows).toHaveCount(2);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export CSV").click()]);
  const lines = (await readFile(await download.path(), "utf8")).trimEnd().split("\r\n");
  expect(lines).toEqual([expect.stringContaining("actor"), expect.stringContaining(`"'=Testing <b>checkout</b>"`)]);
});

test("the brake shows on every page, and its dialog extends what it stopped", async ({ page, demo }) => {
  const [config, manifest] = [test.info().outputPath("offshoot.yaml"), test.info().outputPath("app.json")];
  await writeFile(config, JSON.stringify({ projects: {}, expiry: { brake: { atLeast: 2 } } }));
  await writeFile(manifest, JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "app" } }));
  const env = { KUBECONFIG: demo.kubeconfig, OFFSHOOT_NAMESPACE: "brake-control" };
  const offshoot = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, [cli, ...args], { env: { ...process.env, ...env } })).stdout;
  for (const name of ["brake-one", "brake-two"]) await offshoot("deploy", name, "-f", manifest, "--ttl", "1s");
  // A server that found only one of them due would remove it.
  const { expiresAt } = JSON.parse(await offshoot("status", "brake-two", "-o", "json"));
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(expiresAt) + 1000);
  const server = await startServer({ config, env });
  try {
    await server.api("POST", "/expiry/passes", {});
    await visit(page, server.link);
    const banner = page.getByRole("complementary", { name: "Brake" });
    await button(banner, "Review…").click();
    await expect(page.getByRole("list", { name: "Stopped removals" })).toContainText(/brake-one.*brake-two/);
    await checkScreen(page, "brake");
    await button(page, "Extend all").click();
    await expect(page.getByText("Extended 2 environments")).toBeVisible();
  } finally {
    await page.close();
    await server.stop();
  }
});
