import { readFile, writeFile } from "node:fs/promises";
import { startServer } from "../support/server";
import { checkScreen } from "./check-screen";
import { button, expect, region, statusOf, test, visit } from "./fixtures";

const worker = (annotations: Record<string, string>, env: unknown[] = []) => ({
  "deploy/worker.json": JSON.stringify({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "worker" },
    spec: {
      selector: { matchLabels: { app: "worker" } },
      template: {
        metadata: { labels: { app: "worker" }, annotations },
        spec: { containers: [{ name: "worker", image: "busybox:1.37", env }] },
      },
    },
  }),
});

test("a failed rollout shows its cause, evidence and fix, and turns ready when the cause is gone", async ({
  page,
  demo,
  launch,
}) => {
  const name = await launch(
    "rollout/secret",
    worker({}, [{ name: "KEY", valueFrom: { secretKeyRef: { name: "api-key", key: "KEY" } } }]),
  );
  await visit(page, `/environments/${name}`);
  await expect(page).toHaveTitle(/^Failed/);
  const problems = region(page, "Problems");
  await expect(problems).toContainText('Secret "api-key"');
  await expect(problems).toContainText("worker.json, line 1");
  await button(problems, "Evidence").click();
  await expect(problems.locator("pre")).toContainText("api-key");
  await expect(region(page, "Timeline")).toContainText("worker");
  await checkScreen(page, "problem");

  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Copy for a bug report" }).click();
  await expect(page.getByText("Copied the details")).toBeVisible();
  const report = await page.evaluate(() => navigator.clipboard.readText());
  for (const fact of ["`rollout/secret`", "`busybox:1.37`", "`DATASET=small`", `http://${name}.localhost`])
    expect(report).toContain(fact);

  await demo.kubectl("-n", name, "create", "secret", "generic", "api-key", "--from-literal=KEY=value");
  await expect(statusOf(page)).toHaveText("Ready");
  await expect(problems).toHaveCount(0);
});

test("objects lead down to pods with their live YAML, and one workload can be restarted", async ({
  page,
  demo,
  launch,
}) => {
  const name = await launch("rollout/objects");
  const pods = async (app: string) =>
    (
      await demo.kubectl("-n", name, "get", "pods", "-l", `app=${app}`, "-o", "jsonpath={.items[*].metadata.uid}")
    ).split(" ");
  const [frontend, database] = [await pods("frontend"), await pods("mysql")];
  await visit(page, `/environments/${name}?tab=objects`);
  await page
    .getByRole("button", { name: /^Pod\/ ?frontend/ })
    .first()
    .click();
  await expect(page.getByRole("group", { name: "Live YAML" })).toContainText("phase: Running");
  await checkScreen(page, "objects");

  await page.getByRole("button", { name: /^Deployment\/frontend/ }).click();
  await button(page, "Restart Deployment/frontend").click();
  await expect.poll(() => pods("frontend")).not.toContain(frontend[0]);
  expect(await pods("mysql")).toEqual(database);
});

test("logs keep colours, keep markup as text, and can be searched, paused and downloaded", async ({ page, launch }) => {
  const flood = Array.from({ length: 3000 }, (_, index) => `request ${index}`);
  const log = [...flood, "\u001b[31mred alert\u001b[0m <img src=x onerror=alert(1)>"].join("\n");
  const name = await launch("rollout/logs", worker({ "sandbox.offshoot.dev/log": log }));
  await visit(page, `/environments/${name}?tab=logs`);
  const lines = page.getByRole("log");
  await expect(lines).toBeVisible();
  await page.getByRole("searchbox").fill("alert <img");
  await expect(lines).toContainText("red alert <img src=x onerror=alert(1)>");
  await expect(lines.locator(".text-bad")).toHaveText("red alert");
  await expect(lines.locator("img")).toHaveCount(0);
  await page.getByRole("searchbox").fill("");
  await expect(page.getByText(/^2,\d{3} lines/)).toBeVisible();
  expect(await lines.locator("[data-index]").count()).toBeLessThan(200);
  await checkScreen(page, "logs");

  await button(page, "Pause").click();
  await expect(page.getByText(/Paused, \d+ new line/)).toBeVisible();
  const download = page.waitForEvent("download");
  await button(page, "Download").click();
  expect(await readFile(await (await download).path(), "utf8")).toContain("/worker red alert <img");
  await button(page, "Resume").click();
  await expect(page.getByText(/· Paused/)).toHaveCount(0);
  await lines.hover();
  await page.mouse.wheel(0, -300);
  await expect(button(page, "Resume")).toBeVisible();
});

test("a crash's problem leads to its pod's log, also of the run before", async ({ page, demo, api }) => {
  const late = [{ name: "KEY", valueFrom: { secretKeyRef: { name: "late", key: "KEY" } } }];
  await demo.commit("rollout/crash", "Crash", worker({ "sandbox.offshoot.dev/crash": "fatal: no queue" }, late));
  const { environment } = await api("POST", "/deploys", { project: "shop", branch: "rollout/crash" });
  await visit(page, `/environments/${environment}`);
  await expect(region(page, "Problems")).toContainText('Secret "late"');
  await page.getByRole("tab", { name: "Logs" }).click();
  await page.getByRole("radio", { name: "Previous" }).click();
  await expect(page.getByRole("log")).toContainText("It has not restarted");
  await demo.kubectl("-n", environment, "create", "secret", "generic", "late", "--from-literal=KEY=value");
  await expect(page.getByRole("log")).toContainText("fatal: no queue");

  await visit(page, `/environments/${environment}`);
  await button(region(page, "Problems"), "Logs").click();
  await expect(page).toHaveURL(/pod=worker/);
  await page.getByRole("radio", { name: "Previous" }).click();
  await expect(button(page, "Pause")).toHaveCount(0);
  await expect(page.getByRole("log")).toContainText("fatal: no queue");
  await checkScreen(page, "logs-previous");
});

test("notes and links cannot run script, and a secret parameter stays out of the address and the preview", async ({
  page,
  demo,
}) => {
  const config = test.info().outputPath("offshoot.yaml");
  await demo.commit("rollout/notes", "Use a password", {
    "deploy/login.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: login}, data: {password: '${PASSWORD}'}}",
  });
  const notes =
    "Sign in as **demo**. <script>alert(1)</script> [bad](javascript:alert(1)) [mail](mailto:qa@example.com) [good](https://example.com/)";
  const parameters = { DATASET: { default: "small" }, REPLICAS: { default: "1" }, PASSWORD: { type: "secret" } };
  const url = "http://${ENVIRONMENT}.localhost";
  await writeFile(
    config,
    JSON.stringify({
      projects: { notes: { source: { git: demo.repository }, manifests: "deploy", url, notes, parameters } },
    }),
  );
  const server = await startServer({ config, env: { KUBECONFIG: demo.kubeconfig } });
  try {
    await visit(page, server.link);
    await expect(page.getByRole("heading", { name: "No environments yet" })).toBeVisible();
    await expect(page.getByRole("main")).not.toContainText("restart");
    await visit(page, `${server.origin}/launch?project=notes&branch=rollout/notes`);
    await expect(page.getByLabel("PASSWORD")).toBeFocused();
    await page.keyboard.type("correct-horse");
    await button(page, "Preview").click();
    await page.getByRole("button", { name: /ConfigMap\/login/ }).click();
    await expect(region(page, "Changes")).toContainText("(hidden)");
    expect(page.url() + (await page.content())).not.toContain("correct-horse");
    await checkScreen(page, "preview-launch");
    await button(page, "Launch").click();

    await expect(statusOf(page)).toHaveText("Ready");
    const name = new URL(page.url()).pathname.split("/").at(-1)!;
    expect(await demo.kubectl("-n", name, "get", "configmap/login", "-o", "jsonpath={.data.password}")).toBe(
      "correct-horse",
    );
    const note = page.getByRole("note");
    await expect(note.locator("strong")).toHaveText("demo");
    await expect(note).toContainText("<script>alert(1)</script>");
    await expect(note.getByRole("link")).toHaveText(["good"]);
  } finally {
    await page.close();
    await server.stop();
  }
});
