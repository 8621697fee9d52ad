import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { Credentials } from "@/lib/access/credentials";
import { openSession, rightsOf } from "@/lib/access/person";
import { personFromClaims } from "@/lib/access/profiles";
import { checkProvider } from "@/lib/access/provider";
import { may } from "@/lib/model/access";
import { readConfig } from "@/lib/config/config";
import { listeningHost } from "@/lib/server/http/listen";
import { siteOf } from "@/lib/service/site";
import { client, startProvider } from "@/test/support/identity/local-provider";

const folder = mkdtempSync(join(tmpdir(), "offshoot-roles-"));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => void vi.unstubAllEnvs());

const oidc = "type: oidc, url: 'https://login.example.com', clientId: offshoot, clientSecretEnv: CLIENT_SECRET";

async function read(signIn = oidc, roles = "{viewer: {domains: Example.com}, admin: {emails: Admin@example.org}}") {
  const file = join(folder, "offshoot.yaml");
  const shop = "{source: {git: 'git@gitlab.com:acme/shop.git'}, roles: {developer: {groups: [shop]}}}";
  writeFileSync(file, `signIn: {${signIn}}\nroles: ${roles}\nprojects:\n  shop: ${shop}\n`);
  const settings = await readConfig(file);
  return { settings, signIn: settings.signIn! };
}

async function rightsFrom(idToken: object, userinfo = {}, config = oidc) {
  const { settings, signIn } = await read(config);
  const person = personFromClaims(signIn, { sub: "1", ...idToken }, userinfo);
  return rightsOf(openSession(person, signIn, settings, 0), signIn, settings);
}

test.each([
  [{ email: "a@example.com", email_verified: true }, "viewer"],
  [{ email: "ADMIN@example.org", email_verified: "true" }, "admin"],
  [{ email: "a@example.com" }, null],
  [{ email: "a@example.com", email_verified: "false" }, null],
  [{ email: "a@sub.example.com", email_verified: true }, null],
  [{ email: "a@notexample.com", email_verified: true }, null],
  [{ email: "a@example.net@example.com", email_verified: true }, null],
  [{ preferred_username: "admin@example.org", email_verified: true }, null],
])("the claims %j give the role %s", async (claims, role) => {
  expect((await rightsFrom(claims)).role).toBe(role);
});

test.each([
  [{ email: "a@example.com", hd: "Example.com" }, "viewer"],
  [{ email: "a@example.com" }, null],
  [{ email: "a@example.com", hd: "example.net" }, null],
  [{ email: "a@example.net", hd: "example.com" }, null],
  [{ email: "admin@example.org" }, "admin"],
])("from Google, whose personal accounts can have any address, %j gives the role %s", async (claims, role) => {
  const google = oidc.replace("login.example.com", "accounts.google.com/");
  expect((await rightsFrom({ ...claims, email_verified: true }, {}, google)).role).toBe(role);
});

test.each([
  [{ _claim_names: { groups: "src1" } }, true],
  [{ hasgroups: true }, true],
  [{ _claim_names: { address: "src1" } }, undefined],
  [{ groups: [] }, undefined],
])("the ID token %j has had its groups left out: %s", async (claims, omitted) => {
  expect((await rightsFrom(claims)).groupsOmitted).toBe(omitted);
});

test("an address counts only with the flag that came with it, and trustEmails only where there is none", async () => {
  const email = "admin@example.org";
  expect((await rightsFrom({ email: "a@example.net", email_verified: true }, { email })).role).toBeNull();
  expect((await rightsFrom({ email }, {}, `${oidc}, trustEmails: true`)).role).toBe("admin");
  expect((await rightsFrom({ email, email_verified: false }, {}, `${oidc}, trustEmails: true`)).role).toBeNull();
});

test.each([
  ["groups", { groups: "shop" }],
  ["realm_access.roles", { realm_access: { roles: ["shop"] } }],
  ["https://example.com/groups", { "https://example.com/groups": [7, "shop"] }],
])("groups are found under %s", async (claim, claims) => {
  expect((await rightsFrom(claims, {}, `${oidc}, groupsClaim: '${claim}'`)).projects).toEqual({ shop: "developer" });
});

test("somebody in a thousand groups gets a small cookie that still has their role, until it runs out", async () => {
  const { settings, signIn } = await read(`${oidc}, session: 1h`);
  const groups = [...Array.from({ length: 1000 }, (_, number) => `department-${number}`), "shop"];
  const session = openSession(personFromClaims(signIn, { sub: "1", groups }, {}), signIn, settings, 0);
  expect(JSON.stringify(session).length).toBeLessThan(1500);

  const clock = { time: 3_599_999, now: () => clock.time };
  const ledger = { current: async () => ({ tokens: [], signedOut: [] }), noteUse: () => undefined };
  const credentials = new Credentials({
    signIn,
    starter: { name: "x" },
    adminToken: "",
    projects: { settings },
    ledger,
    clock,
  });
  expect((await credentials.bySession(session))?.rights.projects).toEqual({ shop: "developer" });
  expect(await credentials.bySession({ name: "x" })).toBeUndefined();
  clock.time++;
  expect(await credentials.bySession(session)).toBeUndefined();
});

test("a user name makes an author's environment one's own only where it can be trusted", async () => {
  const claims = { preferred_username: "author", nickname: "author", groups: ["shop"] };
  const owns = async (config: string, subject = {}) =>
    may(await rightsFrom(claims, {}, config), "teardown", { project: "shop", owner: "Author", ...subject });
  const gitlab = "type: gitlab, clientId: offshoot, clientSecretEnv: CLIENT_SECRET";
  expect(await owns(oidc)).toBe(false);
  expect(await owns(`${oidc}, usernameClaim: preferred_username`)).toBe(true);
  expect(await owns(gitlab)).toBe(true);
  expect(await owns(`${gitlab}, url: 'https://gitlab.example.com'`)).toBe(false);
  expect(await owns(gitlab, { ownerId: "local" })).toBe(false);
  expect(await owns(gitlab, { ownerId: "token:pipeline", ownedByAuthor: true })).toBe(true);
});

test.each([
  ["type: oidc, clientId: a, clientSecretEnv: A", "{}", "signIn needs the provider's issuer"],
  [`${oidc}, clientSecret: hunter2`, "{}", "signIn.clientSecret is not supported"],
  ["type: github, clientId: a, clientSecretEnv: A, trustEmails: true", "{}", "only used with type: oidc"],
  [oidc, "{viewer: {domains: '*'}}", "not a domain"],
  [oidc, "{viewer: {emails: '*@example.com'}}", "not an e-mail address"],
  [oidc, "{developers: {groups: shop}}", "roles.developers is not a key"],
])("signIn: {%s} with roles: %s is refused", async (signIn, roles, words) => {
  const { problems } = await read(signIn, roles).catch((error) => error);
  expect(problems).toMatchObject([{ message: expect.stringContaining(words) }]);
  expect(JSON.stringify(problems)).not.toContain("hunter2");
});

test("a server listens beyond loopback only with a provider and its public address", async () => {
  const { signIn } = await read();
  vi.stubEnv("OFFSHOOT_URL", "");
  expect(() => listeningHost(siteOf(signIn), "0.0.0.0")).toThrow("address that people sign in at");
  vi.stubEnv("OFFSHOOT_URL", "https://Offshoot.example.com:443/");
  expect(() => listeningHost(siteOf(undefined), "0.0.0.0")).toThrow("no identity provider");
  expect(listeningHost(siteOf(signIn), "0.0.0.0")).toBe("0.0.0.0");
  vi.stubEnv("OFFSHOOT_URL", "https://example.com/offshoot");
  expect(() => siteOf(signIn)).toThrow("has a path");
});

test("the check of a provider names a missing or wrong secret, a wrong issuer and an address that does not answer", async () => {
  const provider = await startProvider("oidc", "https://offshoot.example.com", {});
  const callback = "https://offshoot.example.com/api/auth/callback/oidc";
  const check = async (url: string) => checkProvider({ ...(await read()).signIn, url }, callback);
  await expect(check(provider.url)).rejects.toThrow("CLIENT_SECRET is not set");
  vi.stubEnv("CLIENT_SECRET", "wrong");
  await expect(check(provider.url)).rejects.toThrow("does not take the client");
  vi.stubEnv("CLIENT_SECRET", client.secret);
  await check(provider.url);
  await expect(check(provider.url.replace("127.0.0.1", "127.1"))).rejects.toThrow("calls itself");
  await expect(check(`${provider.url}/realms/absent`)).rejects.toThrow("answered with 404");
  provider.close();
  await expect(check(provider.url)).rejects.toThrow("cannot be reached");
});
