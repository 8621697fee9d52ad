import { userInfo } from "node:os";
import { expect, test } from "vitest";
import { Credentials } from "@/lib/access/credentials";
import { localActor } from "@/lib/access/local-actor";

test.each([undefined, "", " \n"])("an admin token of %j lets nobody in with an empty token", (adminToken) => {
  const credentials = new Credentials({ name: "developer" }, adminToken);
  for (const header of ["Bearer", "Bearer ", "Bearer undefined"]) {
    expect(() => credentials.require(header, undefined)).toThrow("does not accept");
  }
});

test("an admin token read from a file works without its line break", () => {
  const credentials = new Credentials({ name: "developer" }, "secret\n");
  expect(credentials.require("bearer secret", undefined)).toEqual({ name: "admin" });
  expect(credentials.require(`Bearer ${credentials.linkToken}`, undefined)).toEqual({ name: "developer" });
});

test("the command line acts as the CI job's user, or else the system's", () => {
  expect(localActor({ GITLAB_USER_LOGIN: "developer", USER: "runner" }).name).toBe("developer");
  expect(localActor({ GITHUB_ACTOR: "" }).name).toBe(userInfo().username);
});
