import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { expect, it, onTestFinished } from "vitest";
import { chromiumPath } from "@/test/browser/chromium";
import { eventually, kubectl } from "@/test/support/kubectl";
import { startServer } from "@/test/support/server";
import { object, workload } from "./environment";

const site = (heading: string) => [
  object("v1", "ConfigMap", "site", { data: { "index.html": `<h1>${heading}</h1>` } }),
  workload(
    "Deployment",
    "web",
    // The page is copied once, so only a new pod can show a new one.
    {
      command: ["sh", "-c", "cp /site/index.html /tmp && httpd -f -p 8080 -h /tmp"],
      volumeMounts: [{ name: "site", mountPath: "/site" }],
    },
    { volumes: [{ name: "site", configMap: { name: "site" } }] },
  ),
];

it("Redeploy in the dashboard puts the changed page on a real server", async () => {
  const folder = await mkdtemp(join(tmpdir(), "offshoot-site-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const write = (file: string, ...documents: object[]) =>
    writeFile(join(folder, file), documents.map((one) => JSON.stringify(one)).join("\n---\n"));
  await write("offshoot.yaml", { projects: { site: { source: { directory: "." }, manifests: "site.yaml" } } });
  await write("site.yaml", ...site("First page"));

  const server = await startServer({ config: join(folder, "offshoot.yaml") });
  onTestFinished(async () => void (await server.stop()));

  const browser = await chromium.launch({ executablePath: chromiumPath() });
  onTestFinished(() => browser.close());
  const [dashboard, visitor] = [await browser.newPage(), await browser.newPage()];
  dashboard.setDefaultTimeout(300_000);

  async function headingOnPod(): Promise<string | null> {
    const { items } = JSON.parse(await kubectl(["get", "pods", "-n", name, "-o", "json"]));
    const [pod, ...others] = items.filter(({ metadata }: any) => !metadata.deletionTimestamp);
    expect(others).toEqual([]);
    await visitor.goto(`http://${pod.status.podIP}:8080/`);
    return visitor.getByRole("heading").textContent();
  }
  const ready = (revision: number) =>
    eventually(async () => {
      expect(await (await server.api("GET", `/environments/${name}`)).json()).toMatchObject({
        status: "ready",
        revision,
      });
      await dashboard.getByRole("status", { name: "Status" }).getByText("Ready").waitFor();
    }, 300_000);

  await dashboard.goto(server.link);
  await dashboard.goto(`${server.origin}/launch?project=site&branch=main`);
  await dashboard.getByRole("button", { name: "Launch", exact: true }).click();
  await dashboard.waitForURL(/\/environments\//);
  const name = new URL(dashboard.url()).pathname.split("/")[2]!;
  await ready(1);
  expect(await headingOnPod()).toBe("First page");

  await write("site.yaml", ...site("Second page"));
  await dashboard.getByRole("button", { name: "Redeploy", exact: true }).click();
  await ready(2);
  expect(await headingOnPod()).toBe("Second page");
});
