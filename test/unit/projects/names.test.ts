import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { branchSlug, checkEnvironmentName, environmentName, isBranchName } from "@/lib/sources/names";

vi.setConfig({ testTimeout: 240_000 });

const shop = { name: "shop" };

it("any branch gets a name of at most 32 characters that starts with a letter", () => {
  const text = fc.oneof(fc.string({ unit: "binary", maxLength: 200 }), fc.string({ maxLength: 60, size: "max" }));
  fc.assert(
    fc.property(fc.stringMatching(/^[a-z0-9][-a-z0-9]{0,40}$/), text, (name, branch) => {
      expect(environmentName({ name }, branch)).toMatch(/^[a-z][-a-z0-9]{0,30}[a-z0-9]$/);
    }),
    { seed: 5, numRuns: 2000 },
  );
});

it("branches that read the same never share a name", () => {
  const alike = Array.from({ length: 50_000 }, (_, n) => `feature/a-long-shared-beginning-${n}`);
  const branches = [...alike, "fix/1-foo", "fix-1-foo", "Fix/1-foo", "功能", "登录"];
  expect(new Set(branches.map((branch) => environmentName(shop, branch))).size).toBe(branches.length);
  expect(environmentName({ name: "a-b" }, "c")).not.toBe(environmentName({ name: "a" }, "b-c"));
});

it("a branch keeps its name from one release to the next", () => {
  expect(environmentName(shop, "fix/login")).toMatchInlineSnapshot(`"shop-fix-login-rzdmphqo"`);
});

it.each([
  ["Feature/ABC_1", "feature-abc-1"],
  ["fix//two", "fix--two"],
  ["_é😀x_", "x"],
  ["a😀b", "a-b"],
  [`${"a".repeat(62)}/b`, "a".repeat(62)],
])("the slug of %s is GitLab's", (branch, slug) => expect(branchSlug(branch)).toBe(slug));

it("a bad environment name is refused with one that would do", () => {
  expect(() => checkEnvironmentName("review-1")).not.toThrow();
  expect(() => checkEnvironmentName("Fix/Login")).toThrow(
    expect.objectContaining({ code: "bad-name", fix: expect.stringContaining('"fix-login"') }),
  );
});

it("a branch name is legal exactly when Git says so", () => {
  const unit = fc.constantFrom("a", "b", "é", "/", ".", ".lock", "@", "{", "#", "-", ":", " ", "*", "\\", "'");
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 4 }), (name) => {
      expect(isBranchName(name)).toBe(spawnSync("git", ["check-ref-format", `refs/heads/${name}`]).status === 0);
    }),
    { seed: 5, numRuns: 150 },
  );
});
