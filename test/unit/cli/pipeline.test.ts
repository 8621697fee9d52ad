import { describe, expect, it } from "vitest";
import { takenFrom } from "@/lib/cli/pipeline/defaults";
import { readOrigin } from "@/lib/cli/pipeline/origin";
import { dotenvText } from "@/lib/cli/pipeline/outputs";
import { planMarkdown } from "@/lib/cli/print/markdown";
import type { Change, Plan } from "@/lib/model/plan";

describe("a pipeline's branch and commit", () => {
  const request = { GITLAB_CI: "true", CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: "fix", CI_COMMIT_SHA: "c" };

  it.for([
    [{ GITLAB_CI: "true", CI_COMMIT_REF_NAME: "a/b", CI_COMMIT_SHA: "c" }, "a/b", "c"],
    [{ ...request, CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: "" }, "fix", "c"],
    [{ ...request, CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: "head" }, "fix", "head"],
    [{ GITHUB_ACTIONS: "true", GITHUB_REF: "refs/heads/a/b", GITHUB_SHA: "c" }, "a/b", "c"],
    [{ GITHUB_HEAD_REF: "fix", GITHUB_REF: "refs/pull/1/merge", GITHUB_SHA: "merge" }, "fix", undefined],
    [{ GITHUB_EVENT_NAME: "issue_comment", GITHUB_REF: "refs/heads/main", GITHUB_SHA: "c" }, undefined, undefined],
    [{ CI: "true" }, undefined, undefined],
  ] as const)("are read from %o", ([variables, branch, commit]) => {
    const origin = readOrigin(variables);
    expect([origin?.branch, origin?.commit]).toEqual([branch, commit]);
  });

  it.for([
    [{ ...request, CI_DEFAULT_BRANCH: "main" }, undefined],
    [{ ...request, CI_DEFAULT_BRANCH: "fix" }, "the default branch"],
    [{ ...request, CI_MERGE_REQUEST_SOURCE_BRANCH_PROTECTED: "true" }, "a protected branch"],
    [{ GITHUB_HEAD_REF: "develop" }, "named like a long-lived branch"],
    [{ GITHUB_REF: "refs/heads/develop" }, undefined],
  ] as const)("say whether the branch outlives its request, from %o", ([variables, reason]) => {
    expect(readOrigin(variables)?.longLived).toBe(reason);
  });

  it("give way to flags, and the commit never goes with another branch", () => {
    const origin = readOrigin(request)!;
    expect(takenFrom(origin, { project: "shop", commit: "mine" })).toEqual({ branch: "fix" });
    expect(takenFrom(origin, { branch: "other", file: ["."] })).toEqual({});
    expect(takenFrom(origin, { branch: "fix", file: ["."] })).toEqual({ commit: "c" });
    expect(takenFrom(origin, { project: "another", branch: "fix" })).toEqual({});
  });

  it("never let a fork's branch pass for the project's", () => {
    const fork = readOrigin({ ...request, CI_MERGE_REQUEST_SOURCE_PROJECT_ID: "2", CI_MERGE_REQUEST_PROJECT_ID: "1" })!;
    expect(() => takenFrom(fork, { project: "shop" })).toThrow(/fork/);
  });
});

it("a dotenv report keeps the job's own lines, and an address adds none", () => {
  const outcome = { environment: "a", namespace: "b", status: "ready", revision: 1 } as const;
  const text = dotenvText("MINE=1\r\n\r\nOFFSHOOT_ENVIRONMENT=old\n", { ...outcome, url: "https://a/$X\nB=1" });
  expect(text.split("\n").slice(0, 3)).toEqual([
    "MINE=1",
    "OFFSHOOT_ENVIRONMENT=a",
    "OFFSHOOT_ENVIRONMENT_URL=https://a/%24X%0AB=1",
  ]);
});

describe("a plan as Markdown", () => {
  const change = (name: string, after: string): Change => ({
    action: "update",
    apiVersion: "v1",
    kind: "ConfigMap",
    name,
    consequences: [],
    consent: null,
    fields: [{ path: "data.key", before: "old", after }],
  });
  const plan = (rest: Partial<Plan>): Plan => ({
    environment: "a",
    namespace: "a",
    project: null,
    branch: null,
    commit: null,
    previousCommit: null,
    launch: false,
    digest: "sha256:1",
    summary: [],
    changes: [],
    warnings: [],
    blockers: [],
    ...rest,
  });

  it("keeps mentions, tags and fences as text", () => {
    const text = planMarkdown(plan({ summary: ["Ask @all about <img> #12."], changes: [change("a", "```\n/close")] }));
    expect(text).toContain("- Ask `@all` about `<img>` `#12`.");
    expect(text).toContain("````diff\n@@ data.key @@\n- old\n+ ```\n+ /close\n````");
  });

  it("fits in a comment, and counts what it leaves out", () => {
    const changes = Array.from({ length: 2000 }, (_, index) => change(`settings-${index}`, "é".repeat(500)));
    const text = planMarkdown(plan({ changes }));
    expect(Buffer.byteLength(text)).toBeLessThan(65_536);
    expect(text).toMatch(/2,000 update.*more changes did not fit.*sha256:1/s);
  });
});
