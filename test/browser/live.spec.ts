import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { startServer } from "../support/server";
import { checkScreen } from "./check-screen";
import { button, expect, rowOf, statusOf, test, visit } from "./fixtures";

/** A line to a server on loopback that can be cut. */
async function startLine(origin: URL) {
  const sockets = new Set<Socket>();
  let open = true;
  const server = createServer((client) => {
    if (!open) return void client.destroy();
    const upstream = connect(Number(origin.port), "127.0.0.1");
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => [client, upstream].forEach((end) => end.destroy()));
    }
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    open = false;
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: (server.address() as AddressInfo).port,
    cut,
    restore: () => (open = true),
    stop: () => (cut(), server.close()),
  };
}

test("a deploy from the command line shows in every tab, also after the tab with the stream closes", async ({
  context,
  demo,
  offshoot,
}) => {
  // More tabs than a browser has connections to one server.
  const tabs = [];
  for (let count = 0; count < 7; count++) {
    tabs.push(await context.newPage());
    await visit(tabs.at(-1)!, "/?q=live/cli");
  }
  await tabs.pop()!.close();
  await demo.commit("live/cli", "Deploy from a terminal");
  await offshoot("deploy", "--project", "shop", "--branch", "live/cli", "--config", demo.config, "--no-wait");
  for (const tab of tabs) await expect(rowOf(tab, "live/cli")).toContainText("Ready");

  const [list, page] = tabs as [(typeof tabs)[0], (typeof tabs)[0]];
  await page.getByRole("link", { name: "live/cli", exact: true }).click();
  await expect(statusOf(page)).toHaveText("Ready");
  await demo.commit("live/cli", "Redeploy from another tab");
  await button(rowOf(list, "live/cli"), "Redeploy").click();
  await expect(page.getByRole("main")).toContainText("Redeploy from another tab");
});

test("more windows on environments than the browser has connections all stay current", async ({
  context,
  demo,
  api,
  launch,
}) => {
  const name = await launch("live/windows");
  const windows = [];
  for (const tab of ["", "", "", "?tab=logs", "", "?tab=logs"]) {
    windows.push(await context.newPage());
    await visit(windows.at(-1)!, `/environments/${name}${tab}`);
  }
  await expect(windows.at(-1)!.getByRole("log")).toContainText(/\w/);
  await demo.commit("live/windows", "Seen in every window");
  await api("POST", `/environments/${name}/redeploy?wait=applied`);
  for (const window of windows) await expect(window.getByRole("main")).toContainText("Seen in every window");
});

test("a dropped connection is shown, and what happened meanwhile is caught up", async ({
  page,
  demo,
  launch,
  expectedFailures,
}) => {
  expectedFailures.push(/net::ERR_/);
  const line = await startLine(new URL(demo.origin));
  try {
    const address = new URL(demo.address);
    address.port = String(line.port);
    await visit(page, address.href);
    const banner = page.getByRole("status", { name: "Connection" });
    line.cut();
    await expect(banner).toContainText("The connection is lost.");
    await expect(button(rowOf(page, "main"), "Redeploy")).toBeDisabled();
    await checkScreen(page, "disconnected");
    await launch("live/missed");
    await expect(rowOf(page, "live/missed")).toHaveCount(0);
    line.restore();
    await expect(rowOf(page, "live/missed")).toContainText("Ready");
    await expect(banner).toBeEmpty();
  } finally {
    line.stop();
  }
});

test("a script that could not be fetched is fetched again, and the page stays up", async ({
  page,
  expectedFailures,
}) => {
  expectedFailures.push(/net::ERR_|status of 404/);
  let refusals = 0;
  await page.route("**/_next/static/chunks/*.js", async (route) => {
    const response = await route.fetch();
    const isDialogs = (await response.text()).includes("Data that stays");
    // The bundler tries twice by itself.
    await (isDialogs && refusals++ < 2 ? route.abort() : route.fulfill({ response }));
  });
  await visit(page, "/?extend=never-was");
  await expect(page.getByRole("dialog")).toContainText("No environment has this name");
  expect(refusals).toBe(3);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a server with no project says how to add one, and shows a lost cluster until it is back", async ({
  page,
  demo,
  expectedFailures,
}) => {
  expectedFailures.push(/status of 503/);
  const direct = await readFile(demo.kubeconfig, "utf8");
  const cluster = new URL(/https:\/\/127\.0\.0\.1:\d+/.exec(direct)![0]);
  const line = await startLine(cluster);
  const kubeconfig = test.info().outputPath("kubeconfig");
  await writeFile(kubeconfig, direct.replace(cluster.host, `127.0.0.1:${line.port}`));
  const server = await startServer({ env: { KUBECONFIG: kubeconfig } });
  try {
    await visit(page, server.link);
    await expect(page.getByRole("heading", { name: "Add a project" })).toBeVisible();
    await checkScreen(page, "list-empty");
    const banner = page.getByRole("status", { name: "Connection" });
    line.cut();
    await expect(banner).toContainText("The connection is lost.");
    await expect(page.getByRole("main")).not.toContainText(/Environments\s*0/);
    await button(banner, "See why").click();
    await expect(banner).toContainText(/cluster/i);
    await checkScreen(page, "cluster-lost");
    line.restore();
    await expect(banner).toBeEmpty();
    await expect(page.getByRole("heading", { name: "Add a project" })).toBeVisible();
  } finally {
    await page.close();
    await server.stop();
    line.stop();
  }
});
