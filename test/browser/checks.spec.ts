import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { startServer } from "../support/server";
import { checkScreen } from "./check-screen";
import { button, expect, region, statusOf, test, visit } from "./fixtures";

const testPod = (name: string, behaviour: Record<string, string>) => ({
  [`deploy/${name}.json`]: JSON.stringify({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, annotations: { "helm.sh/hook": "test", ...behaviour } },
    spec: { restartPolicy: "Never", containers: [{ name: "test", image: "busybox:1.37" }] },
  }),
});

test("the Rollout tab shows a check until it passes, and tests with their logs, as text", async ({ page, demo }) => {
  let isUp = false;
  const app = createServer((_, response) => response.writeHead(isUp ? 200 : 500).end("<b>No database</b>"));
  await new Promise<void>((resolve) => app.listen(0, "127.0.0.1", resolve));
  await demo.commit("checks/cart", "Test the cart", {
    "deploy/ingress.yaml": null,
    ...testPod("api", { "sandbox.offshoot.dev/log": "GET /products: 200" }),
    ...testPod("cart", { "sandbox.offshoot.dev/seconds": "600" }),
  });
  const config = test.info().outputPath("offshoot.yaml");
  const store = {
    source: { git: demo.repository },
    manifests: "deploy",
    url: `http://127.0.0.1:${(app.address() as AddressInfo).port}`,
    parameters: { DATASET: { default: "small" }, REPLICAS: { default: "1" } },
    checks: [{ path: "/healthz" }],
  };
  await writeFile(config, JSON.stringify({ projects: { store } }));
  const server = await startServer({ config, env: { KUBECONFIG: demo.kubeconfig } });
  const launch = async () => {
    const response = await server.api("POST", "/deploys?wait=applied", { project: "store", branch: "checks/cart" });
    const result = await response.json();
    expect(response.ok, JSON.stringify(result)).toBe(true);
    return result.environment;
  };
  const runTests = async () => {
    await page.getByRole("button", { name: "More actions" }).click();
    await page.getByRole("menuitem", { name: "Run tests" }).click();
  };
  try {
    const name = await launch();
    await visit(page, server.link);
    await visit(page, `${server.origin}/environments/${name}`);
    const steps = page.getByRole("list", { name: "Steps" });
    await expect(steps).toContainText("/healthz answers 500");
    await expect(statusOf(page)).toHaveText("Deploying");
    await button(region(page, "Problems"), "Evidence").click();
    await expect(region(page, "Problems")).toContainText("<b>No database</b>");
    await expect(button(region(page, "Problems"), "Logs")).toBeVisible();
    await checkScreen(page, "check-failing");

    isUp = true;
    await expect(statusOf(page)).toHaveText("Ready");
    await runTests();
    await expect(region(page, "Tests")).toContainText("Pod/cart running");
    await expect(steps).toContainText(/\/healthz answers 200.*Tests/);
    await checkScreen(page, "tests-running");
    await button(page, "Follow log").click();
    await expect(page.getByRole("main")).toContainText("busybox:1.37 is not really running");
    await page.goBack();
    await button(page, "Cancel tests").click();
    await expect(region(page, "Why the tests failed")).toContainText("cancelled");

    await demo.commit(
      "checks/cart",
      "Count",
      testPod("cart", { "sandbox.offshoot.dev/crash": "<i>expected 3, got 2" }),
    );
    await launch();
    await expect(region(page, "Tests")).toHaveCount(0);
    await expect(statusOf(page)).toHaveText("Ready");
    await runTests();
    await expect(page.getByRole("group", { name: "Log of Pod/cart" })).toContainText("<i>expected 3, got 2");
    await expect(statusOf(page)).toHaveText("Ready");
    await expect(statusOf(page).locator("..")).toContainText("Tests failed");
    await checkScreen(page, "tests-failed");
  } finally {
    await page.close();
    await server.stop();
    app.close();
  }
});
