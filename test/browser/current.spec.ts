import type { Page } from "@playwright/test";
import { checkScreen } from "./check-screen";
import { button, expect, region, statusOf, visit } from "./fixtures";
import { test } from "./two-people";

async function choose(page: Page, action: string) {
  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: action, exact: true }).click();
}

test("an open page follows a colleague's release, unpin and edit by hand", async ({ demo, team, open }) => {
  await demo.commit("current/hold", "Start");
  const launched = await team.admin.json("POST", "/deploys?wait=ready", { project: "store", branch: "current/hold" });
  const address = `/environments/${launched.environment}`;
  await team.admin.json("POST", `${address}/hold`, { reason: "For the demo", pin: true });
  await team.admin.json("POST", `${address}/hold`, { reason: "Testing" });
  const [developer, operator] = [await open("developer", address), await open("operator", address)];
  const main = developer.getByRole("main");
  await expect(main).toContainText(/Pinned by.*Held by/);
  await expect(region(developer, "Drift")).toContainText("Nothing was changed by hand");

  await choose(operator, "Release…");
  await button(operator.getByRole("dialog"), "Release").click();
  await expect(main).not.toContainText("Held by");
  await team.admin.json("POST", `${address}/release`, { pin: true });
  await expect(main).not.toContainText("Pinned by");
  await developer.keyboard.press("Control+k");
  await expect(developer.getByRole("option", { name: "Hold…" })).toBeVisible();
  await developer.keyboard.press("Escape");

  await demo.kubectl("-n", launched.environment, "set", "image", "deployment/frontend", "frontend=nginx:missing");
  await expect(region(developer, "Drift")).toContainText("changed by kubectl-set");
  await expect(region(developer, "Problems")).toContainText("This value was set by hand, with kubectl-set");
  await expect(region(developer, "Problems")).not.toContainText("frontend.yaml");
  await checkScreen(developer, "edited-by-hand");
  await expect(button(region(developer, "Problems"), "Reset drift")).toBeDisabled();
  await button(region(operator, "Problems"), "Reset drift").click();
  await expect(region(operator, "Changes")).toContainText("nginx:missing");
});

test("an expired environment's page opens whatever the browser's clock says, and follows an extension", async ({
  demo,
  team,
  open,
}) => {
  await demo.commit("current/expired", "Start");
  const request = { project: "store", branch: "current/expired", ttl: "1s" };
  const address = `/environments/${(await team.admin.json("POST", "/deploys?wait=ready", request)).environment}`;
  await expect(async () => {
    await team.admin.json("POST", "/expiry/passes", {});
    expect((await team.admin.json("GET", address)).removesAt).toBeDefined();
  }).toPass();
  const page = await open("developer", address, ({ clock }) => clock.setSystemTime(Date.now() - 600_000));
  const main = page.getByRole("main");
  await expect(main).toContainText("It has expired");
  await team.admin.json("POST", `${address}/extend`, { by: "7d" });
  await expect(main).toContainText("Expires in 7 days");
  await expect(main).not.toContainText("It has expired");
});

test("after a fix the log moves on to the new pod, and says so", async ({ page, demo, api }) => {
  const crash = '      annotations: { sandbox.offshoot.dev/crash: "fatal: no queue" }\n';
  const edit = (text: string) => text.replace("  template:\n    metadata:\n", `$&${crash}`);
  await demo.commit("current/logs", "Crash", { "deploy/frontend.yaml": edit });
  const { environment } = await api("POST", "/deploys", { project: "shop", branch: "current/logs" });
  await visit(page, `/environments/${environment}`);
  await button(region(page, "Problems"), "Logs").click();
  await expect(page.getByRole("log")).toContainText("fatal: no queue");
  const dead = page.url();

  const mend = (text: string) => text.replace('crash: "fatal: no queue"', 'log: "the queue is there"');
  await demo.commit("current/logs", "Mend", { "deploy/frontend.yaml": mend });
  await api("POST", `/environments/${environment}/redeploy?wait=ready`);
  const followed = async () => {
    await expect(page.getByRole("log")).toContainText("the queue is there");
    await expect(page.getByRole("tabpanel")).toContainText(/is gone\. .* the newest pod of Deployment\/frontend/);
    await expect(page).not.toHaveURL(dead);
  };
  await followed();
  await checkScreen(page, "logs-followed");
  await visit(page, dead);
  await followed();
  await api("DELETE", `/environments/${environment}`);
});

test("during a teardown the objects say that they are being deleted, and leave the list as they go", async ({
  page,
  demo,
  api,
  launch,
  expectedFailures,
}) => {
  expectedFailures.push(/status of 404/);
  const name = await launch("current/teardown");
  const hold = (map: string, finalizers: string[]) =>
    demo.kubectl(
      "-n",
      name,
      "patch",
      `configmap/${map}`,
      "--type=merge",
      "-p",
      JSON.stringify({ metadata: { finalizers } }),
    );
  for (const map of ["settings", "site"]) await hold(map, ["example.com/hold"]);
  await visit(page, `/environments/${name}?tab=objects`);
  await api("DELETE", `/environments/${name}?wait=applied`);
  const objects = page.getByRole("list", { name: "Objects" }).getByRole("listitem");
  await expect(objects).toHaveText([/settings deleting/, /site deleting/, /^Namespace.* deleting/]);
  await checkScreen(page, "objects-deleting");
  await hold("site", []);
  await expect(objects).toHaveText([/settings deleting/, /^Namespace/]);
  await expect(statusOf(page)).toHaveText("Deleting");
  await hold("settings", []);
  await expect(page.getByRole("heading", { name: "current/teardown (shop) is gone" })).toBeVisible();
});
