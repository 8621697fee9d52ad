import type { IncomingMessage } from "node:http";
import { userInfo } from "node:os";
import { expect, test } from "vitest";
import { Credentials } from "@/lib/access/credentials";
import { localActor } from "@/lib/access/local-actor";
import { callerAddress } from "@/lib/access/origin";
import { Projects } from "@/lib/config/projects";

async function open(adminToken: string | undefined) {
  const clock = { time: 0, now: () => clock.time };
  const ledger = { current: async () => ({ tokens: [], signedOut: [] }), noteUse: () => undefined };
  const projects = await Projects.load();
  const starter = { name: "developer" };
  const credentials = new Credentials({ signIn: undefined, starter, adminToken, projects, ledger, clock });
  /** Who the header stands for, or why it is refused. */
  const ask = (authorization: string, address = "192.0.2.1") =>
    credentials.require({ authorization, session: null, address }).then(
      ({ name }) => name,
      ({ code }) => code,
    );
  const guess = async (address: string) => {
    for (let attempt = 0; attempt < 10; attempt++) expect(await ask(`Bearer ${attempt}`, address)).toBe("bad-token");
  };
  return { credentials, clock, ask, guess };
}

test.each([undefined, "", " \n"])("an admin token of %j lets nobody in with an empty token", async (adminToken) => {
  const { ask } = await open(adminToken);
  for (const header of ["Bearer", "Bearer ", "Bearer undefined"]) expect(await ask(header)).toBe("bad-token");
});

test("an admin token read from a file works without its line break", async () => {
  const { ask, credentials } = await open("secret\n");
  expect(await ask("bearer secret")).toBe("admin");
  expect(await ask(`Bearer ${credentials.linkToken}`)).toBe("developer");
});

test("ten guesses hold an address up for a minute, but neither another address nor a right token", async () => {
  const long = "a".repeat(32);
  const { ask, guess, clock } = await open(long);
  await guess("192.0.2.1");
  expect(await ask("Bearer another")).toBe("too-many-failures");
  expect(await ask("Bearer another", "192.0.2.2")).toBe("bad-token");
  expect(await ask(`Bearer ${long}`)).toBe("admin");
  clock.time += 60_000;
  expect(await ask("Bearer another")).toBe("bad-token");
});

test("a short admin token cannot be found by guessing on, and goes on working where it has worked", async () => {
  const { ask, guess } = await open("secret");
  await ask("Bearer secret", "192.0.2.2");
  for (const address of ["192.0.2.1", "192.0.2.2"]) await guess(address);
  expect(await ask("Bearer secret", "192.0.2.1")).toBe("too-many-failures");
  expect(await ask("Bearer secret", "192.0.2.2")).toBe("admin");
});

test("the addresses of one IPv6 network count as one", async () => {
  const { ask, guess } = await open(undefined);
  await guess("2001:db8::1");
  expect(await ask("Bearer another", "2001:0db8:0:0:1:2:3:4")).toBe("too-many-failures");
  expect(await ask("Bearer another", "2001:db8:0:1::1")).toBe("bad-token");
});

test.each([
  [0, "192.0.2.1", "127.0.0.1"],
  [1, "192.0.2.9, 192.0.2.1", "192.0.2.1"],
  [2, "192.0.2.9, 192.0.2.1:4711, 192.0.2.2", "192.0.2.1"],
  [1, "[2001:db8::1]:4711", "2001:db8::1"],
  [1, "unknown", "127.0.0.1"],
  [2, undefined, "127.0.0.1"],
])("behind %i proxies, X-Forwarded-For: %s comes from %s", (proxies, header, address) => {
  const request = { headers: { "x-forwarded-for": header }, socket: { remoteAddress: "127.0.0.1" } };
  expect(callerAddress(request as unknown as IncomingMessage, proxies)).toBe(address);
});

test("the command line acts as the CI job's user, or else as the system's, who is no user of a forge", () => {
  expect(localActor({ GITLAB_USER_LOGIN: "developer", USER: "runner" })).toEqual({ name: "developer" });
  expect(localActor({ GITHUB_ACTOR: "" })).toEqual({ name: userInfo().username, id: "local" });
});
