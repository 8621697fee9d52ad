import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { github } from "@/lib/forges/github";
import { gitlab } from "@/lib/forges/gitlab";
import { readReference } from "@/lib/controllers/branches/search";
import { commentBody, commitStatusOf } from "@/lib/controllers/branches/wording";
import { connect } from "./connect";

describe.each(["gitlab", "github"] as const)("%s", (type) => {
  test("every page is read, and one that has not changed costs nothing", async () => {
    const { local, api } = await connect(type);
    for (const fork of [false, true, false]) local.open("main", { fork });
    const requests = await api.openRequests();
    expect(requests.map(({ number, fork }) => [number, fork])).toEqual([
      [1, false],
      [2, true],
      [3, false],
    ]);
    expect(await api.openRequests()).toEqual(requests);
    expect(local.answers).toEqual([200, 200, 304, 304]);
  });

  const reset = {
    [`${type === "github" ? "x-" : ""}ratelimit-remaining`]: "0",
    [`${type === "github" ? "x-" : ""}ratelimit-reset`]: "1800000120",
  };
  test.each([
    { status: 429, headers: { "retry-after": "120" } },
    { status: type === "github" ? 403 : 429, headers: reset },
  ])("nothing is sent until a rate limit ends: $headers", async (outage) => {
    const { local, api, clock } = await connect(type);
    local.outage = outage;
    await expect(api.openRequests()).rejects.toMatchObject({ code: "forge-rate-limit" });
    local.outage = undefined;
    clock.time += 119_000;
    await expect(api.openRequests()).rejects.toMatchObject({ code: "forge-rate-limit" });
    expect(local.answers).toHaveLength(1);
    clock.time += 1000;
    expect(await api.openRequests()).toEqual([]);
  });

  test("Offshoot's own status is neither a pipeline's success nor its failure", async () => {
    const { local, api } = await connect(type);
    const push = local.push("feature");
    const tell = (state: "pending" | "success" | "failure") =>
      api.setStatus(push, { name: "offshoot/shop", state, description: "" });
    await tell("success");
    expect(await api.pipeline(push)).toMatchObject({ state: "none" });
    local.setPipeline(push, "success");
    for (const state of ["failure", "pending", "pending"] as const) {
      await tell(state);
      expect(await api.pipeline(push)).toMatchObject({ state: "built" });
    }
  });

  test("a refused token is named by its variable, and never shown", async () => {
    const { api } = await connect(type, { token: "expired-token" });
    const error = await api.openRequests().catch((thrown) => thrown);
    expect(error).toMatchObject({
      message: expect.stringContaining("401"),
      fix: expect.stringContaining("FORGE_TOKEN"),
    });
    expect(error.message + error.fix).not.toContain("expired-token");
  });
});

test("GitHub's documented example of a signature is genuine, and only with its body", () => {
  const headers = new Headers({
    "x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17",
  });
  expect(github.isGenuine(headers, Buffer.from("Hello, World!"), "It's a Secret to Everybody")).toBe(true);
  expect(github.isGenuine(headers, Buffer.from("Hello, World?"), "It's a Secret to Everybody")).toBe(false);
});

test("GitLab's signing token covers the id, the time and the body", () => {
  const key = Buffer.from("thirty-two bytes of signing key!");
  const signature = createHmac("sha256", key).update("id-1.1700000000.{}").digest("base64");
  const isGenuine = (id: string, time: string, body: string) => {
    const headers = new Headers({
      "webhook-id": id,
      "webhook-timestamp": time,
      "webhook-signature": `v1,older v1,${signature}`,
    });
    return gitlab.isGenuine(headers, Buffer.from(body), `whsec_${key.toString("base64")}`);
  };
  expect(isGenuine("id-1", "1700000000", "{}")).toBe(true);
  expect([
    isGenuine("id-2", "1700000000", "{}"),
    isGenuine("id-1", "1", "{}"),
    isGenuine("id-1", "1700000000", "[]"),
  ]).not.toContain(true);
});

test("a pull request whose repository was deleted is a fork's, and a script is no link", () => {
  const head = { ref: "main", repo: null };
  const request = {
    number: 4,
    title: "",
    state: "open",
    html_url: "javascript:alert(1)",
    head,
    base: { repo: { id: 7 } },
  };
  const delivery = github.readDelivery(new Headers({ "x-github-event": "pull_request" }), {
    action: "opened",
    pull_request: request,
  });
  expect(delivery).toMatchObject({ branch: "fork:4", request: { url: null } });
});

test.each([
  ["https://gitlab.example.com/acme/web/shop/-/merge_requests/12#note_3", { number: 12, repository: "acme/web/shop" }],
  ["https://github.com/acme/shop/pull/12/files", { number: 12, repository: "acme/shop" }],
  ["https://codeberg.org/acme/shop/pulls/12/commits", { number: 12, repository: "acme/shop" }],
  ["!12", { number: 12 }],
  ["12", undefined],
  ["https://github.com/acme/shop/issues/12", undefined],
])("%s is read as a request", (text, expected) => expect(readReference(text)).toEqual(expected));

test("a branch's text is no markup, mention or quick action in a comment, and fits a commit status", () => {
  const message = `\` @all [x](https://example.com)\n/merge 🚀${"long ".repeat(500)}`;
  const problem = { code: "crash", message, fix: "\r\n/close", evidence: [] };
  const body = commentBody("shop", [{ name: "shop-x", status: "failed", problem, url: "https://example.com/a)b" }]);
  expect(body.replace(/`[^`\n]*`/g, "")).not.toMatch(/@all|\[x\]|\/merge|\/close|`/);
  expect(body).toContain("(https://example.com/a%29b)");
  expect(commitStatusOf("failed", message).description).toMatch(/^[ -~]{140}$/);
});
