import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { it, type TestContext } from "vitest";
import { userCodeOf } from "@/lib/access/device-code";
import { TOKEN_SHAPE } from "@/lib/access/tokens";
import { useTeam } from "@/test/cluster/access/fixture";
import { user } from "@/test/cluster/cli/harness";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { startTeam, type Caller } from "@/test/support/identity/team";
import { spawnServer, startServer } from "@/test/support/server";

const fixture = useTeam();

async function signedIn(context: TestContext, browser: Caller, origin = fixture.team.origin) {
  const me = user(context);
  const { output, ended } = me.start("login", `${origin}/`, "--no-browser");
  const code = await eventually(() => /\/login\?code=(\S+)/.exec(output.stderr)![1]!);
  const { id } = await browser.json("POST", "/logins", { code });
  context.expect((await ended).code, output.stderr).toBe(0);
  const file = join(me.folder, "config/offshoot/logins.json");
  const token: string = JSON.parse(readFileSync(file, "utf8")).logins[0].token;
  context.expect(output.stdout + output.stderr).not.toContain(token);
  return { ...me, id, file, token };
}

it("a login acts as its person, gives way to variables and flags, and ends with logout", async (context) => {
  const { expect } = context;
  const { team, project } = fixture;
  const me = await signedIn(context, await fixture.as("shop-developer"));
  // The gate keeps whatever has this shape from an application.
  expect(me.token).toMatch(TOKEN_SHAPE);
  expect(statSync(me.file).mode & 0o777).toBe(0o600);
  expect(
    await kubectl([
      "-n",
      fixture.control,
      "get",
      "secret",
      "offshoot-access",
      "-o",
      "go-template={{.data.access | base64decode}}",
    ]),
  ).not.toContain(me.token);
  expect(await me.json(0, ["whoami"])).toMatchObject({
    server: team.origin,
    by: "login",
    rights: { name: "shop-developer@example.com", projects: { shop: "developer" } },
    logins: [{ id: me.id, current: true }],
  });
  project.push("main", 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "${ENVIRONMENT}"}\n');
  const launched = await me.run(0, ["deploy", "--project", "shop", "--branch", "main", "-o", "json"]);
  expect(launched.stderr).toContain(`On ${team.origin} as shop-developer@example.com.`);
  expect(JSON.parse(launched.stdout).operation.actor).toBe("shop-developer@example.com");
  expect((await me.run(0, ["list"])).stderr).toBe("");

  expect((await me.json(0, ["whoami", "--kubeconfig", process.env.KUBECONFIG!])).by).toBe("kubeconfig");
  me.env.OFFSHOOT_TOKEN = team.server.token;
  expect((await me.json(0, ["whoami"])).rights.name).toBe("admin");
  Object.assign(me.env, { OFFSHOOT_TOKEN: undefined, OFFSHOOT_SERVER: team.inner });
  expect((await me.run(2, ["whoami"])).stderr).toContain("OFFSHOOT_TOKEN is not");
  me.env.OFFSHOOT_SERVER = undefined;

  await me.run(0, ["logout"]);
  expect(existsSync(me.file)).toBe(false);
  expect((await team.withToken(me.token).ask("GET", "/overview")).status).toBe(401);
});

it("a login is revoked by its person or an admin, ends with their session, and makes no other credential", async (context) => {
  const { expect } = context;
  const { team } = fixture;
  const browser = await team.signIn("shop-admin");
  const [one, two] = await Promise.all([signedIn(context, browser), signedIn(context, browser)]);
  const asLogin = team.withToken(one.token);
  expect((await asLogin.ask("POST", "/logins", { code: userCodeOf("a") })).body.code).toBe("browser-only");
  expect((await asLogin.ask("POST", "/tokens", { name: "a", role: "viewer", projects: ["shop"] })).status).toBe(403);

  const other = await fixture.as("blog-admin");
  expect((await other.json("GET", "/logins")).items).toEqual([]);
  expect((await other.ask("DELETE", `/logins/${one.id}`)).status).toBe(404);
  await (await fixture.as("all-admin")).json("DELETE", `/logins/${one.id}`);
  expect((await one.json(2, ["list"])).error).toMatchObject({
    code: "login-ended",
    fix: expect.stringContaining("offshoot login"),
  });

  await two.run(0, ["list"]);
  await browser.signOut();
  expect((await two.json(2, ["list"])).error.code).toBe("login-ended");
  await two.run(0, ["logout"]);
});

it("a token is given once, by any server of the address, and a stranger's requests store nothing", async (context) => {
  const { expect } = context;
  const { team, control } = fixture;
  const env = {
    OFFSHOOT_NAMESPACE: control,
    OFFSHOOT_URL: team.origin,
    CLIENT_SECRET: "unused",
    OFFSHOOT_LOG_LEVEL: "info",
  };
  const second = spawnServer({ config: team.config, env });
  context.onTestFinished(() => void second.child.kill());
  const laptop = await startServer({ env: { OFFSHOOT_NAMESPACE: control } });
  context.onTestFinished(async () => void (await laptop.stop()));
  const replica = `http://127.0.0.1:${await eventually(() => /"port":(\d+).*The server started/.exec(second.output.stderr)![1])}`;
  const claim = (origin: string, deviceCode: string) =>
    fetch(`${origin}/api/v1/login-tokens`, { method: "POST", body: JSON.stringify({ deviceCode, device: "laptop" }) });
  const tokenFrom = async (origin: string, deviceCode: string) =>
    (await (await claim(origin, deviceCode)).json()).login?.token;

  const deviceCode = randomBytes(32).toString("hex");
  await (await fixture.as("shop-viewer")).json("POST", "/logins", { code: userCodeOf(deviceCode) });
  const version = () =>
    kubectl(["-n", control, "get", "secret", "offshoot-access", "-o", "jsonpath={.metadata.resourceVersion}"]);
  const before = await version();
  const guesses = Array.from({ length: 200 }, () => tokenFrom(team.inner, randomBytes(32).toString("hex")));
  expect(new Set(await Promise.all(guesses))).toEqual(new Set([undefined]));
  expect((await claim(team.inner, "0".repeat(2000))).status).toBe(413);
  expect(await tokenFrom(laptop.origin, deviceCode)).toBeUndefined();
  expect(await version()).toBe(before);

  const tokens = (
    await Promise.all([replica, team.inner, replica].map((origin) => tokenFrom(origin, deviceCode)))
  ).filter(Boolean);
  expect(tokens).toHaveLength(1);
  const statusAt = async (origin: string) =>
    (await fetch(`${origin}/api/v1/overview`, { headers: { authorization: `Bearer ${tokens[0]}` } })).status;
  // A server without a provider makes an admin of whomever it admits.
  expect(await Promise.all([replica, team.inner, laptop.origin].map(statusAt))).toEqual([200, 200, 401]);
});

it("a login has its person's roles as they are now, and expires with their session", async (context) => {
  const { expect } = context;
  const settings = (role: string) => ({
    ...fixture.settings,
    signIn: { session: "2h" },
    roles: { [role]: { groups: ["staff"] } },
  });
  const [control, before] = [uniqueName("login"), Date.now()];
  const team = await startTeam({
    env: { OFFSHOOT_NAMESPACE: control },
    accounts: { pat: { email: "pat@example.com", groups: ["staff"] } },
    settings: () => settings("operator"),
  });
  context.onTestFinished(() => team.stop());
  const me = await signedIn(context, await team.signIn("pat"), team.origin);
  const overview = () => team.withToken(me.token).ask("GET", "/overview");
  expect((await overview()).body.rights.role).toBe("operator");
  team.configure(settings("viewer"));
  await eventually(async () => expect((await overview()).body.rights.role).toBe("viewer"));

  const file = readFileSync(me.file, "utf8");
  const { expiresAt } = JSON.parse(file).logins[0];
  expect(Date.parse(expiresAt) - 72e5).toSatisfy((start: number) => start >= before && start <= Date.now());
  const expired = (json: string) => json.replaceAll(expiresAt, new Date(before).toISOString());
  const secret = JSON.parse(await kubectl(["-n", control, "get", "secret", "offshoot-access", "-o", "json"]));
  secret.data.access = btoa(expired(atob(secret.data.access)));
  await kubectl(["replace", "-f", "-"], JSON.stringify(secret));
  writeFileSync(me.file, expired(file));
  await eventually(async () => expect((await overview()).status).toBe(401));
  expect((await me.json(2, ["list"])).error.message).toContain("expired at");
});
