import { describe, expect, it } from "vitest";
import { environmentSlug, SlugIndex } from "@/lib/unmanaged/remotes";
import { reasonsOf, type StaleCandidate } from "@/lib/queries/stale/reasons";
import { parseQuantity, requestedBy } from "@/lib/kube/requests";
import type { Environment } from "@/lib/model/environment";
import { originOf, titleOf } from "@/lib/model/names";
import { deployment } from "@/test/support/objects";

describe("GitLab's slugs", () => {
  it.each([
    ["production", /^production$/],
    ["trailing-", /^trailing$/],
    ["Production", /^production-\w{6}$/],
    ["7/fix", /^env-7-fix-\w{6}$/],
    ["review/a--b", /^review-a-b-\w{6}$/],
    ["review/feature/gift-cards", /^review-feature-gi-0nr5c2$/],
    ["review/fix/login/page", /^review-fix-login-\w{6}$/],
  ])("of %s", (name, slug) => expect(environmentSlug(name)).toMatch(slug));

  const index = new SlugIndex(["main", "fix/1-foo", "fix-1-foo", "fix/login"]);
  it.each([
    [environmentSlug("review/fix/login"), ["fix/login"]],
    [environmentSlug("review/fix-login"), ["fix/login"]],
    [`shop-42-${environmentSlug("review/main")}`, ["main"]],
    ["review-fix-login", ["fix/login"]],
    ["fix-1-foo", ["fix/1-foo", "fix-1-foo"]],
    ["review-not-main", []],
    ["review-fix-login-000000", []],
  ])("lead from %s to its branches", (value, branches) =>
    expect(index.branchesOf(value, ["review-"])).toEqual(branches),
  );
});

describe("reasons for being stale", () => {
  const DAY = 864e5;
  const now = 100 * DAY;
  const ago = (days: number) => now - days * DAY;
  const merged = { state: "merged" as const, reference: "!7", title: "Fix" };
  const labels = (row: Partial<Environment>, rest: Partial<StaleCandidate>) => {
    const whole = { status: "ready", cause: null, expiresAt: null, deployedAt: new Date(ago(5)).toISOString(), ...row };
    const candidate = {
      row: whole as Environment,
      origin: "managed" as const,
      statusSince: ago(1),
      deployedAt: Date.parse(whole.deployedAt),
      ...rest,
    };
    return reasonsOf(candidate, { now, notDeployedMs: 14 * DAY, failedMs: 3 * DAY }).map(({ label }) => label);
  };

  it.each<[string, Partial<Environment>, Partial<StaleCandidate>, string[]]>([
    ["failed since yesterday", { status: "failed" }, {}, []],
    ["failed for long", { status: "failed" }, { statusSince: ago(4) }, ["Failed for 4 days"]],
    ["merged", {}, { ended: { ...merged, endedAt: ago(2) } }, ["!7 merged"]],
    ["deployed after its merge", {}, { ended: { ...merged, endedAt: ago(6) } }, []],
    ["running under an unknown name", {}, { unmatched: true, running: true }, []],
    ["stopped under an unknown name", {}, { unmatched: true, running: false }, ["Matches no branch"]],
    ["going", { status: "deleting" }, { statusSince: now - 1000, branchDeleted: true }, ["Branch deleted"]],
    ["going since yesterday", { status: "deleting" }, {}, ["Teardown stuck"]],
  ])("of one that is %s", (_, row, rest, expected) => expect(labels(row, rest)).toEqual(expected));
});

describe("requested resources", () => {
  it.each([
    ["250m", 0.25],
    [2, 2],
    ["1.5Gi", 1.5 * 2 ** 30],
    ["1G", 1e9],
    ["1e3", 1000],
    ["much", 0],
  ])("read %s", (quantity, amount) => expect(parseQuantity(quantity)).toBe(amount));

  it("count every pod, its sidecars, a larger init container, and a limit where there is no request", () => {
    const workload = deployment("web", { resources: { limits: { cpu: "100m", memory: "1Mi" } } }, { replicas: 3 });
    workload.spec.template.spec.initContainers = [
      { name: "migrate", resources: { requests: { memory: "8Mi" } } },
      { name: "proxy", restartPolicy: "Always", resources: { requests: { cpu: "50m" } } },
    ];
    expect(requestedBy(workload)).toEqual({ cpu: 450, memory: 24 << 20, storage: 0 });
  });
});

it.each([
  ["shop-main", "managed", "shop-main"],
  ["review-1.2.review", "unmanaged", "review-1.2"],
  ["leftover_x.review", "unmanaged", "leftover_x"],
  ["namespace_preview-7", "unmanaged", "preview-7"],
  ["leftover_shop-main", "leftover", "shop-main"],
])("the name %s says who made it", (name, origin, title) =>
  expect([originOf(name), titleOf({ name, branch: null })]).toEqual([origin, title]),
);
