import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, it } from "vitest";
import { outputOf } from "@/lib/programs/run";
import { checkScreen } from "@/test/browser/check-screen";
import { cli } from "@/test/support/demo";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { openPage } from "./support/browser";
import { gatedApp } from "./support/gated-app";
import { gitea, giteaRepository, giteaUser } from "./support/gitea";
import { GITEA, LAB, LAB_PASSWORD } from "./support/lab";
import { projectOn, serveInLab } from "./support/server";

/** A server with a gate and two environments, `shop` and `other`, and a route for `shop`'s host once it has none. */
async function gatedSite() {
  const name = uniqueName("offshoot");
  const [developer, outsider, repository] = await Promise.all([giteaUser(), giteaUser(), giteaRepository(gatedApp())]);
  const redirect_uris = [`https://${name}.lab.test/api/auth/callback/oidc`];
  const client = await gitea("POST", "/user/applications/oauth2", { name, confidential_client: true, redirect_uris });
  const config = {
    signIn: { type: "oidc", url: GITEA, name: "Gitea", clientId: client.client_id, clientSecretEnv: "CLIENT_SECRET" },
    roles: { developer: { emails: [`${developer}@lab.test`] } },
    gate: { ingressAnnotations: { "traefik.ingress.kubernetes.io/router.middlewares": `${name}@file` } },
    projects: { shop: projectOn(repository, { publicPaths: ["/webhooks/stripe"] }) },
  };
  const server = await serveInLab(config, { CLIENT_SECRET: client.client_secret, FORGE_TOKEN: repository.token }, name);
  const [shop, other] = [uniqueName("shop"), uniqueName("other")];
  const rest = {
    rule: `Host(\`${shop}.review.lab.test\`)`,
    priority: 1,
    middlewares: [name],
    service: "noop@internal",
  };
  const middlewares = { [name]: { forwardAuth: { address: `http://127.0.0.1:${server.port}/gate` } } };
  writeFileSync(
    join(LAB, "traefik", `${name}-gate.yml`),
    JSON.stringify({ http: { middlewares, routers: { [shop]: rest } } }),
  );
  const deploy = (name: string, branch = "main") =>
    server.json("POST", "/deploys?wait=ready", { name, project: "shop", branch });
  const env = { OFFSHOOT_SERVER: server.url, OFFSHOOT_TOKEN: server.token };
  const offshoot = async (...args: string[]) =>
    JSON.parse(await outputOf(process.execPath, [cli, ...args, "-o", "json"], { env }));
  const [url, otherUrl] = (await Promise.all([deploy(shop), deploy(other)])).map(({ url }) => new URL(url).origin);
  return {
    server,
    repository,
    developer,
    outsider,
    shop,
    other,
    url: url!,
    otherUrl: otherUrl!,
    deploy,
    offshoot,
    config,
  };
}

async function signIn(page: Page, user: string) {
  await page.getByRole("button", { name: "Sign in with Gitea" }).click();
  await page.locator("#user_name").fill(user);
  await page.locator("#password").fill(LAB_PASSWORD);
  await page.locator("#password").press("Enter");
  await page.locator("#authorize-app").click();
}

const says = (page: Page, text: string) => page.getByText(text).waitFor();

const put = (page: Page, address: string) =>
  page.evaluate(
    (to) => fetch(to, { method: "PUT", credentials: "include" }).then((answer) => answer.text(), String),
    address,
  );

const greeting = (page: Page, address: string) =>
  page.evaluate(
    (to) =>
      new Promise((resolve) => {
        const socket = new WebSocket(to.replace("https", "wss"));
        socket.onmessage = ({ data }) => resolve(data);
        socket.onerror = () => resolve("refused");
      }),
    address,
  );

const curl = (...args: string[]) => outputOf("curl", ["-si", "--path-as-is", ...args]);

it("the gate admits the team and its guests to the app, wakes it for them, and says why when it cannot", async () => {
  const { server, repository, developer, outsider, shop, other, url, otherUrl, deploy, offshoot, config } =
    await gatedSite();
  const api = `${url.replace("//", "//api-")}/v1`;
  const [member, guest] = await Promise.all([openPage(), openPage()]);
  const status = async () => (await server.json("GET", `/environments/${shop}`)).status;
  async function sleep() {
    await offshoot("sleep", shop);
    await eventually(async () => expect(await kubectl(["-n", shop, "get", "pods", "-o", "name"])).toBe(""));
  }

  // A stranger gets to the public path and no further.
  await eventually(async () => expect(await curl(`${url}/webhooks/stripe`)).toContain("app GET /webhooks/stripe"));
  for (const path of ["/", "/webhooks/stripe/../admin", "/webhooks/stripe/..%2fadmin", "/webhooks/stripe/%2e%2e/admin"])
    expect(await curl(url + path), path).toMatch(/^HTTP\/2 40[01]/);
  const others = [
    `X-Original-URL: ${url}/webhooks/stripe`,
    "X-Forwarded-Uri: /webhooks/stripe",
    `X-Offshoot-Token: ${server.token}`,
  ];
  for (const header of others) expect(await curl("-H", header, url), header).toMatch(/^HTTP\/2 40[13]/);

  // Signing in leads to the exact address, and from there to the environment's other host.
  const exact = `${url}/cart?item=a%2Fb#total`;
  await member.goto(exact);
  await says(member, "Sign in to open this site");
  await checkScreen(member, "gate-sign-in");
  await signIn(member, developer);
  await says(member, "app GET /cart?item=a%2Fb");
  expect(member.url()).toBe(exact);
  expect(await put(member, `${api}/items`)).toContain("app PUT /v1/items");
  expect([await greeting(member, `${url}/live`), await greeting(member, api)]).toEqual(["hello", "hello"]);

  // Another environment needs no second sign-in, and its scripts get nothing of this one.
  await eventually(async () => expect(await curl(`${otherUrl}/webhooks/stripe`)).toContain("app GET"));
  await member.goto(otherUrl);
  await says(member, "app GET /");
  expect([await put(member, api), await greeting(member, api)]).toEqual([expect.stringContaining("Failed"), "refused"]);

  await guest.goto(url);
  await signIn(guest, outsider);
  await says(guest, "Your account has no access to this site.");
  await checkScreen(guest, "gate-no-access");
  await guest.context().clearCookies();

  // The page's link lets a guest into this one environment, at both of its hosts.
  await member.goto(`${server.url}/cleanup?show=all`);
  await member.getByText("Last opened").first().waitFor();
  await checkScreen(member, "opened-cleanup");
  await member.goto(server.url);
  await member.getByText("Opened").first().waitFor();
  await checkScreen(member, "opened-list");
  await member.goto(`${server.url}/environments/${shop}`);
  await says(member, "· Opened");
  await member.getByRole("button", { name: /^More actions/ }).click();
  await member.getByRole("menuitem", { name: "Share…" }).click();
  await member.getByLabel("Who it is for").fill("Customer demo");
  await member.getByRole("button", { name: "Make link" }).click();
  const link = await member.getByLabel("Link for a guest").innerText();
  await checkScreen(member, "share-made");
  await member.getByRole("button", { name: "Done" }).click();
  await guest.goto(link);
  await says(guest, "app GET /");
  expect([guest.url(), await put(guest, api)]).toEqual([`${url}/`, expect.stringContaining("app PUT")]);
  for (const elsewhere of [otherUrl, `${server.url}/environments/${shop}`]) {
    await guest.goto(elsewhere);
    expect(guest.url()).toContain("/sign-in");
  }

  // A stranger wakes nothing. A guest gets the waking page, and a script is held.
  await sleep();
  expect([await curl(url), await status()]).toEqual([expect.stringMatching(/^HTTP\/2 401/), "sleeping"]);
  expect(await (await guest.goto(`${url}/deep?link`))!.text()).toContain("This site is waking up");
  await says(guest, "app GET /deep?link");
  const { token, id } = await offshoot("share", shop, "--for", "1h");
  const headers = { "x-offshoot-token": token };
  await sleep();
  await eventually(async () => {
    const answer = await fetch(`${url}/held`, { method: "DELETE", headers });
    // On a busy machine the pod may take longer than the gate holds a request.
    if (answer.headers.has("retry-after")) throw new Error("It is still waking.");
    expect.soft(await answer.text()).toContain("app DELETE /held");
  });

  // Revoking ends a guest's access, and signing out a member's.
  await member.goto(`${server.url}/environments/${shop}?share=${shop}`);
  await says(member, "Shared now");
  await checkScreen(member, "share");
  await member.getByRole("button", { name: "Revoke Customer demo" }).click();
  await says(member, "no longer work");
  await guest.goto(url);
  await says(guest, "This link has expired or was withdrawn");
  await checkScreen(guest, "gate-share-ended");
  expect((await offshoot("share", shop, "--list")).items).toMatchObject([{ id }]);
  await offshoot("share", shop, "--revoke", id);
  expect((await fetch(url, { headers })).status).toBe(401);

  // A deploy that failed says so. The old pods are one click away, and without them there is no way on.
  const { link: again } = await offshoot("share", shop);
  repository.push("broken", gatedApp(["no-such-command"]));
  const broken = uniqueName("broken");
  const [, { url: brokenUrl }] = await Promise.all([deploy(shop, "broken"), deploy(broken, "broken")]);
  await guest.goto(again);
  await says(guest, "last update failed");
  await checkScreen(guest, "gate-degraded");
  await guest.getByRole("button", { name: "Open it anyway" }).click();
  await says(guest, "app GET /");
  await guest.goto((await offshoot("share", broken)).link);
  await says(guest, "This site failed to start.");
  await checkScreen(guest, "gate-failed");
  expect(await guest.getByRole("link").count()).toBe(0);
  await member.goto(brokenUrl);
  await member.getByRole("link", { name: "See why" }).waitFor();

  writeFileSync(server.file, JSON.stringify({ ...config, roles: { admin: { emails: ["operator@lab.test"] } } }));
  await eventually(async () => {
    await member.goto(otherUrl);
    expect(await member.content()).toContain("no access");
  }, 60_000);
  writeFileSync(server.file, JSON.stringify(config));
  await eventually(async () => {
    await member.goto(`${server.url}/environments/${other}`);
    expect(member.url()).not.toContain("no-access");
  });
  await member.getByRole("button", { name: developer }).click();
  await member.getByRole("menuitem", { name: "Sign out" }).click();
  await member.waitForURL(/sign-in/);
  await eventually(async () => {
    await member.goto(otherUrl);
    expect(member.url()).toContain("/sign-in");
  }, 60_000);

  await server.json("DELETE", `/environments/${shop}?wait=applied`);
  await eventually(async () => {
    await guest.goto(again);
    expect(await guest.content()).toContain("has been removed");
  });
});
