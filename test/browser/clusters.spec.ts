import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { parse } from "yaml";
import { cli } from "../support/demo";
import { startSecondCluster } from "../support/second-cluster";
import { startServer } from "../support/server";
import { checkScreen } from "./check-screen";
import { button, expect, rowOf, statusOf, test, visit } from "./fixtures";

test.use({ expectedFailures: [/status of 503/] });

test("one dashboard launches in, tells apart and cleans up two clusters, and says when one is down", async ({
  page,
  demo,
}) => {
  const far = await startSecondCluster();
  const folder = mkdtempSync(join(tmpdir(), "offshoot-clusters-"));
  const [config, manifest] = [join(folder, "clusters.yaml"), join(folder, "settings.yaml")];
  const shop = { ...parse(readFileSync(demo.config, "utf8")).projects.shop, source: { git: demo.repository } };
  const projects = { market: { ...shop, cluster: ["default", "us"] } };
  writeFileSync(config, JSON.stringify({ clusters: { us: { kubeconfig: far.kubeconfig } }, projects }));
  writeFileSync(manifest, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n");
  const server = await startServer({ config, env: { KUBECONFIG: demo.kubeconfig } });
  const open = (address: string) => visit(page, server.origin + address);
  try {
    for (const KUBECONFIG of [demo.kubeconfig, far.direct]) {
      const env = { ...process.env, KUBECONFIG, OFFSHOOT_NAMESPACE: server.namespace };
      await promisify(execFile)(process.execPath, [cli, "deploy", "twin", "-f", manifest], { env, cwd: folder });
    }
    await page.goto(server.link);

    await test.step("a launch goes to the cluster that is chosen, also through its preview", async () => {
      await open("/launch?project=market&branch=main");
      await page.getByLabel("Cluster").selectOption("us");
      await checkScreen(page, "clusters-launch");
      await button(page, "Preview").click();
      await expect(page.getByRole("heading", { level: 1 })).toHaveText("Launch main in us");
      await button(page, "Launch").click();
      await expect(page).toHaveURL(/environments\/market-main.*cluster=us/);
      await expect(statusOf(page)).toHaveText("Ready");
      await page.getByRole("tab", { name: "Logs" }).click();
      await expect(page.getByRole("log")).toContainText(/\w/);
    });
    const launched = page.url();

    await test.step("the list filters and groups, and has both of one name", async () => {
      await open("/?group=cluster");
      await expect(page.getByRole("rowheader", { name: /^(default 1|us 2)$/ })).toHaveCount(2);
      await button(page, "Cluster").click();
      await page.getByRole("menuitemradio", { name: "us", exact: true }).click();
      await expect(page).toHaveURL(/cluster=us/);
      await expect(rowOf(page, "twin in default")).toBeHidden();
      await expect(rowOf(page, "twin in us")).toBeVisible();
      await open("/environments/twin");
      await page.getByRole("link", { name: "The one in us" }).click();
      await page.getByRole("tab", { name: "History" }).click();
      await expect(page).toHaveTitle(/twin \(us\)/);
      await expect(page).toHaveURL(/cluster=us/);
    });

    await test.step("a cluster that is down stays listed, and only its actions are refused", async () => {
      await open("/");
      far.become("down");
      await expect(page.getByRole("status", { name: "Connection" })).toContainText("The cluster us cannot be reached.");
      await expect(rowOf(page, "main")).toContainText("Last known");
      await expect(button(rowOf(page, "main"), "Redeploy")).toBeDisabled();
      await expect(button(rowOf(page, "twin in default"), "Redeploy")).toBeEnabled();
      await checkScreen(page, "clusters-list");
      await page.getByLabel("Select all").check();
      await button(page, "Tear down").click();
      await expect(page.getByRole("region", { name: "Left alone" })).toContainText("The cluster us is unavailable");
      await expect(button(page, "Tear down 1 environment")).toBeEnabled();
      await open("/cleanup?show=all&group=cluster");
      await expect(rowOf(page, "twin in us")).toContainText("Last known");
      await checkScreen(page, "clusters-cleanup");
      await open("/settings?tab=clusters");
      await expect(page.getByRole("listitem").filter({ hasText: "Cannot be reached" })).toContainText("us");
      await checkScreen(page, "clusters-settings");

      await visit(page, launched);
      await expect(page.getByText("Nothing can be changed until the cluster us is back.")).toBeVisible();
      await checkScreen(page, "clusters-environment");
      const link = server.origin + (await page.getByRole("link", { name: "Open" }).getAttribute("href"));
      const opened = await page.request.get(link, { maxRedirects: 0, headers: { "sec-fetch-mode": "navigate" } });
      expect(opened.headers().location).toMatch(/^http:\/\/market-main.*\.localhost/);
      await button(page, "More actions for main (us)").click();
      await expect(page.getByRole("menuitem", { name: /^Tear down/ })).toContainText(
        "the cluster us cannot be reached",
      );
      await page.keyboard.press("Escape");
      far.become("up");
      await expect(page.getByRole("tab", { name: "Rollout" })).toBeVisible();
    });

    await test.step("a teardown takes the one that was meant", async () => {
      await open("/");
      await button(page, "More actions for twin (us)").click();
      await page.getByRole("menuitem", { name: "Tear down…" }).click();
      await button(page.getByRole("dialog", { name: "Tear down twin (us)?" }), "Tear down").click();
      await expect(page.getByRole("dialog")).toBeHidden();
      await page.mouse.move(0, 0);
      await expect(rowOf(page, "twin")).toContainText("default");
      await open("/activity?cluster=us&action=teardown");
      await expect(button(page, "twin (us)").first()).toBeVisible();
    });
  } finally {
    await page.close();
    await server.api("DELETE", "/environments/twin?cluster=default");
    await server.stop();
    await far.stop();
    rmSync(folder, { recursive: true, force: true });
  }
});
