import { expect, onTestFinished, test } from "vitest";
import { proxyVariables, startForwardProxy } from "@/test/support/forward-proxy";
import { startTeam } from "@/test/support/identity/team";
import { kubectl } from "@/test/support/kubectl";

const roles = { viewer: { domains: ["example.com"] }, admin: { groups: ["platform"] } };

async function teamWith(options: Omit<Parameters<typeof startTeam>[0], "settings">) {
  const team = await startTeam({ ...options, settings: () => ({ roles, projects: {} }) });
  onTestFinished(async () => {
    await team.stop();
    await kubectl(["delete", "namespace", team.server.namespace, "--wait=false"]);
  });
  return team;
}

test("people sign in through a proxy, at a Keycloak that offers `groups` and refuses it to this client", async () => {
  const proxy = await startForwardProxy();
  const team = await teamWith({
    accounts: { developer: { email: "developer@example.com" } },
    quirks: { host: "login.test", clientScopes: "openid email profile" },
    env: proxyVariables({ HTTP_PROXY: proxy.host }),
  });
  const { rights } = await (await team.signIn("developer")).json("GET", "/overview");
  expect(rights).toMatchObject({ name: "developer@example.com", role: "viewer" });
  const paths = proxy.asked.map((line) => new URL(line.split(" ")[1]!).pathname);
  expect([...new Set(paths)]).toEqual(["/.well-known/openid-configuration", "/auth", "/token", "/jwks", "/me"]);
  expect(paths.filter((path) => path === "/auth")).toHaveLength(1);
});

test("somebody whose groups Entra leaves out is told so wherever a role is missing", async () => {
  const groups = ["platform", ...Array.from({ length: 200 }, (_, number) => `department-${number}`)];
  const accounts = {
    few: { groups: groups.slice(0, 200) },
    many: { email: "many@example.com", groups },
    outsider: { email: "outsider@example.org", groups },
  };
  const team = await teamWith({ accounts, quirks: { mostGroups: 200 } });
  const [few, many, outsider] = await Promise.all(Object.keys(accounts).map((name) => team.signIn(name)));
  expect((await few!.json("GET", "/overview")).rights.role).toBe("admin");
  expect((await many!.json("GET", "/overview")).rights).toMatchObject({ role: "viewer", groupsOmitted: true });
  for (const caller of [many!, outsider!]) {
    const { status, body } = await caller.ask("GET", "/tokens");
    expect([status, JSON.stringify(body)]).toEqual([403, expect.stringContaining("left your groups out")]);
  }
  const page = await (await fetch(`${team.origin}/no-access`, { headers: outsider!.headers })).text();
  expect(page).toMatch(/Groups<\/dt><dd[^>]*>Unknown<.*left your groups out/s);
  expect(team.server.output.stderr).toMatch(/many@example.com.*left out somebody's groups/);
});
