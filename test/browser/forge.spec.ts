import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { forgeSecrets, LocalForge } from "../support/forge/local-forge";
import { startServer, type TestServer } from "../support/server";
import { checkScreen } from "./check-screen";
import { button, expect, region, rowOf, statusOf, test, visit } from "./fixtures";

const settings = (dataset: string, greeting: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {dataset: "${dataset}", greeting: ${greeting}}\n`;

/** The same app in each form that manifests come in. */
const apps = {
  folder: (greeting: string) => ({ "app.yaml": settings("${DATASET}", greeting) }),
  kustomization: (greeting: string) => ({ ...apps.folder(greeting), "kustomization.yaml": "resources: [app.yaml]\n" }),
  chart: (greeting: string) => ({
    "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "templates/app.yaml": settings("{{ .Values.dataset }}", greeting),
  }),
};
const forges = {} as Record<keyof typeof apps, LocalForge>;
let server: TestServer;

test.beforeAll(async ({ demo }) => {
  forges.folder = await LocalForge.start("gitlab", apps.folder("hello"));
  forges.kustomization = await LocalForge.start("github", apps.kustomization("hello"));
  forges.chart = await LocalForge.start("gitlab", apps.chart("hello"));
  // Deleting a namespace takes seconds, so they share one.
  await demo.kubectl("create", "namespace", "forge");
  const shared = {
    namespace: "forge",
    url: "https://${ENVIRONMENT}.review.example.com",
    parameters: { DATASET: { description: "Seed data", options: ["small", "full"], default: "small" } },
  };
  const projects = {
    // Launch opens on this one, so a pasted link has to find its own project.
    handbook: { source: { directory: "." } },
    folder: forges.folder.project({}, shared),
    kustomization: forges.kustomization.project({}, shared),
    chart: forges.chart.project({}, { ...shared, helm: { values: { dataset: "${DATASET}" } } }),
  };
  const config = join(forges.folder.folder, "offshoot.yaml");
  writeFileSync(config, JSON.stringify({ projects }));
  server = await startServer({ config, env: { ...forgeSecrets, KUBECONFIG: demo.kubeconfig } });
  for (const [name, forge] of Object.entries(forges)) forge.webhook = `${server.origin}/api/v1/webhooks/${name}`;
});

test.afterAll(async () => {
  await server.stop();
  for (const forge of Object.values(forges)) forge.close();
});

test.beforeEach(({ context }) => context.request.get(server.link, { maxRedirects: 0 }));

const open = (page: Page, address: string) => visit(page, server.origin + address);

for (const form of ["folder", "kustomization", "chart"] as const) {
  test(`a pasted link launches a ${form}, a push updates it, and merging removes it`, async ({ page, demo }) => {
    const forge = forges[form];
    const check = async (name: string) => form === "folder" && (await checkScreen(page, name));
    const branch = `fix/${form}`;
    forge.setPipeline({ branch, commit: forge.push(branch).commit }, "success");
    const { request } = forge.open(branch, { title: "Keep the basket after signing in" });

    await open(page, form === "folder" ? "/launch" : `/launch?project=${form}`);
    await page.getByRole("combobox").fill(forge.link(request));
    await page.keyboard.press("Enter");
    await expect(page.getByRole("main")).toContainText(/Keep the basket after signing in.*Built/);
    await page.getByLabel("DATASET").selectOption("full");
    await button(page, "Launch").click();
    await expect(statusOf(page)).toHaveText("Ready");
    await expect(page.getByRole("link", { name: "Open", exact: true })).toBeVisible();
    await expect(page.getByRole("link", { name: /Keep the basket/ })).toHaveAttribute("href", forge.link(request));
    const name = new URL(page.url()).pathname.split("/").at(-1)!;
    const data = async () =>
      JSON.parse(await demo.kubectl("-n", "forge", "get", "cm/settings", "-o", "jsonpath={.data}"));

    const push = forge.push(branch, apps[form]("welcome"));
    forge.setPipeline({ branch, commit: push.commit }, "running");
    await forge.deliver(push);
    const waiting = page.getByRole("group", { name: "Waiting to deploy" });
    await expect(waiting).toContainText(push.commit.slice(0, 7));
    await check("pending");
    expect(await data()).toEqual({ dataset: "full", greeting: "hello" });
    await forge.deliver(forge.setPipeline({ branch, commit: push.commit }, "success"));
    await expect(waiting).toHaveCount(0);
    await expect.poll(data).toEqual({ dataset: "full", greeting: "welcome" });
    await expect
      .poll(() => forge.comments.map(({ body }) => body))
      .toEqual([expect.stringMatching(new RegExp(`Ready.*${push.commit.slice(0, 7)}.*${name}\\.review\\.example`))]);

    await forge.deliver(forge.change(request, { state: "merged" }));
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(`${branch} (${form}) is gone`);
  });
}

test("a fork's commits are each approved, and Settings shows what waits and what arrived", async ({ page }) => {
  const forge = forges.folder;
  const opened = forge.open("patch-1", { title: "Fix a <b>typo</b>", fork: true });
  await forge.deliver(opened);
  forge.setPipeline({ branch: "feature/search", commit: forge.push("feature/search").commit }, "failed");
  await forge.deliver(forge.open("feature/search", { title: "Search by colour", draft: true }));
  await forge.deliver(opened, { secret: "wrong" });

  await open(page, "/launch?project=folder");
  await expect(page.getByRole("option", { name: /Search by colour/ })).toContainText("Build failed");
  await checkScreen(page, "launch-requests");
  await page.getByRole("combobox").fill("typo");
  await page.keyboard.press("Enter");
  await expect(button(page, "Launch")).toHaveAttribute("aria-disabled", "true");
  await checkScreen(page, "launch-fork");
  await page.getByLabel("I have read the fork’s changes").check();
  await button(page, "Launch").click();
  await expect(statusOf(page)).toHaveText("Ready");

  const pushed = forge.pushToFork(opened.request, apps.folder("welcome"));
  await forge.deliver(pushed);
  await open(page, "/");
  await expect(rowOf(page, "patch-1 (fork)")).toContainText(/!\d.*needs approval/);
  await checkScreen(page, "list-requests");

  await page.getByRole("link", { name: "Settings" }).click();
  await expect(region(page, "Recent deliveries")).toContainText("Refused");
  await checkScreen(page, "inbox");
  await page.getByRole("tab", { name: "Webhooks" }).click();
  await expect(region(page, "folder on GitLab")).toContainText(forge.webhook);
  await checkScreen(page, "webhooks");
  await page.goBack();
  await page.getByRole("link", { name: "Review and approve" }).click();
  await expect(button(page, "Apply these changes")).toHaveAttribute("aria-disabled", "true");
  await expect(page).toHaveTitle(/^Preview of patch-1 \(fork !\d+, folder\) · Offshoot$/);
  await checkScreen(page, "preview-fork");
  await page.getByLabel("I have read the fork’s changes").check();
  await button(page, "Apply these changes").click();
  await expect(page).not.toHaveURL(/preview/);
  await expect(page.locator(`code[title="${pushed.request.commit}"]`).first()).toBeVisible();
});
