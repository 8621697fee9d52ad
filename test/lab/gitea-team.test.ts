import { expect, it } from "vitest";
import { runProgram } from "@/lib/programs/run";
import { cli } from "@/test/support/demo";
import { eventually, uniqueName } from "@/test/support/kubectl";
import { folder } from "@/test/unit/projects/fixtures";
import { openPage } from "./support/browser";
import { gitea, giteaUser } from "./support/gitea";
import { GITEA, LAB_PASSWORD } from "./support/lab";
import { followGitea } from "./support/pull-requests";

it("people sign in through Gitea with a team as their role, and a request's author owns its environment", async () => {
  const [name, organisation, author] = [uniqueName("offshoot"), uniqueName("acme"), await giteaUser()];
  await gitea("POST", "/orgs", { username: organisation });
  const team = await gitea("POST", `/orgs/${organisation}/teams`, {
    name: "shop",
    units: ["repo.code"],
    permission: "read",
  });
  await gitea("PUT", `/teams/${team.id}/members/${author}`);
  const redirect = `https://${name}.lab.test/api/auth/callback/oidc`;
  const client = await gitea("POST", "/user/applications/oauth2", {
    name,
    confidential_client: true,
    redirect_uris: [redirect],
  });
  const signIn = {
    type: "oidc",
    url: GITEA,
    name: "Gitea",
    clientId: client.client_id,
    clientSecretEnv: "CLIENT_SECRET",
    usernameClaim: "preferred_username",
  };
  const config = { signIn, roles: { developer: { groups: [`${organisation}:shop`] } } };
  const shop = await followGitea({
    name,
    config,
    env: { CLIENT_SECRET: client.client_secret },
    webhook: "json",
    forge: { deployOn: "push" },
  });
  await shop.api("PUT", `/collaborators/${author}`, { permission: "write" });
  for (const branch of ["own", "other"]) shop.push(branch);
  const request = await shop.open("own", {}, author);
  await shop.open("other");
  for (const branch of ["own", "other"]) await shop.becomes(branch, { status: "ready" });

  const page = await openPage();
  const { origin } = shop.server;
  await page.goto(`${origin}/environments/${shop.nameOf("own")}`);
  await page.getByRole("button", { name: "Sign in with Gitea" }).click();
  await page.locator("#user_name").fill(author);
  await page.locator("#password").fill(LAB_PASSWORD);
  await page.locator("#password").press("Enter");
  await page.locator("#authorize-app").click();
  await page.locator(`a[href="${request.html_url}"]`).first().waitFor();

  const tearDown = (branch: string) =>
    page.evaluate(
      async (path) => (await fetch(path, { method: "DELETE" })).status,
      `/api/v1/environments/${shop.nameOf(branch)}`,
    );
  expect([await tearDown("other"), await tearDown("own")]).toEqual([403, 202]);

  await page.goto(`${origin}/settings?tab=webhooks`);
  await page.getByText(`${shop.name} on Gitea`).waitFor();
  await page.getByText(`${origin}/api/v1/webhooks/${shop.name}`).waitFor();
});

it("a request is found by its link, its number and its title, and a protected or merged-into branch outlives its own", async () => {
  const shop = await followGitea({ forge: { deployOn: "push" } });
  for (const branch of ["guarded", "collecting", "topic"]) shop.push(branch);
  await shop.api("POST", "/branch_protections", { rule_name: "guarded" });
  const { number, html_url: link } = await shop.open("topic", { title: "Mend the login", base: "collecting" });
  for (const text of [`${link}/files`, `#${number}`, "mend login"]) {
    const path = `/projects/${shop.name}/branches?q=${encodeURIComponent(text)}`;
    const found = [{ name: "topic", request: { number, url: link } }];
    await eventually(async () => expect((await shop.server.json("GET", path)).items).toMatchObject(found));
  }

  await shop.becomes("topic", { status: "ready" });
  await shop.merge(number);
  for (const branch of ["guarded", "collecting"]) {
    const request = await shop.open(branch);
    await shop.becomes(branch, { status: "ready", request: { state: "open" } });
    await shop.api("PATCH", `/pulls/${request.number}`, { state: "closed" });
    await shop.becomes(branch, { status: "ready", request: { state: "closed" } });
  }
  await shop.becomes("topic", { status: "deleted" });
});

it("doctor checks Gitea's token, and whether the repository has pipelines", async () => {
  const shop = await followGitea({ forge: { launch: "manual" } });
  const doctor = async (variables = {}) => {
    const env = { ...shop.variables, OFFSHOOT_NAMESPACE: shop.server.namespace, ...variables };
    const { stdout } = await runProgram(process.execPath, [cli, "doctor", "-o", "json", "--config", shop.server.file], {
      env,
    });
    const { items } = JSON.parse(stdout);
    return ["Forge", "Pipelines"].map((what) => items.find(({ title }: any) => title === `${what} of ${shop.name}`));
  };
  expect(await doctor()).toMatchObject([{ outcome: "passed" }, { problems: [{ code: "no-pipeline" }] }]);
  await shop.report(shop.push("topic"), "ci/build", "success");
  await shop.open("topic");
  expect(await doctor()).toMatchObject([{ outcome: "passed" }, { outcome: "passed" }]);
  const [refused] = await doctor({ FORGE_TOKEN: "0".repeat(40) });
  expect(refused.problems).toMatchObject([{ message: expect.stringMatching(/^Gitea answered .* 401/) }]);
});

it("doctor tells Gitea's client secret from a wrong one, and tries the addresses and the webhook", async () => {
  const application = { name: uniqueName(), confidential_client: true, redirect_uris: ["https://none.lab.test/"] };
  const client = await gitea("POST", "/user/applications/oauth2", application);
  const signIn = { type: "oidc", url: GITEA, clientId: client.client_id, clientSecretEnv: "CLIENT_SECRET" };
  const forge = { type: "gitea", webhookSecretEnv: "CLIENT_SECRET" };
  // The lab's certificate does not cover this domain.
  const shop = { source: { git: `${GITEA}/operator/none.git` }, url: "https://${ENVIRONMENT}.none.lab.test", forge };
  const config = { signIn, roles: { admin: { groups: ["acme"] } }, projects: { shop } };
  const cwd = folder({ "offshoot.yaml": JSON.stringify(config) });
  async function codes(CLIENT_SECRET: string) {
    const env = { CLIENT_SECRET, OFFSHOOT_URL: "https://none.lab.test", OFFSHOOT_NAMESPACE: uniqueName() };
    const { stdout } = await runProgram(process.execPath, [cli, "doctor", "-o", "json"], { cwd, env });
    const { items } = JSON.parse(stdout);
    const titles = ["Sign-in", "Address", "Domain none.lab.test", "Webhook of shop"];
    return titles.map((title) => items.find((each: any) => each.title === title).problems[0]?.code);
  }
  expect(await codes(client.client_secret)).toEqual([undefined, "not-served", "address-unreachable", "no-delivery"]);
  expect((await codes("wrong"))[0]).toBe("client-refused");
});
