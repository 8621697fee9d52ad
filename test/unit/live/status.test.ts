import { describe, expect, it } from "vitest";
import { stateOf, type Observation } from "@/lib/live/status";
import { problem } from "@/lib/model/problem";
import { Redactor } from "@/lib/stack/redactor";
import type { RecordHead } from "@/lib/store/record";
import { head, operation } from "./heads";

const refusal = problem({ code: "refused", message: "The cluster refused.", fix: "Correct it." });
const crash = problem({ code: "crash", message: "web crashes with hunter2", evidence: ["pw=hunter2"], fix: "Fix it." });
const web = { apiVersion: "apps/v1", kind: "Deployment", name: "web", ready: 0, desired: 1, images: ["web:hunter2"] };
const well: Observation["assessment"] = { state: "ready", workloads: [], problems: [], warnings: [], pods: [] };
const broken: Observation["assessment"] = {
  ...well,
  state: "failed",
  problems: [crash],
  workloads: [{ ...web, state: "failed", note: "says hunter2" }],
};
const following = operation({ steps: [{ name: "follow", state: "running", detail: "" }] });
const tearingDown = operation({ type: "teardown" });

describe("an environment's status", () => {
  it.each<[string, Observation, string, string | null]>([
    ["is deploying until its objects are known", { head: head() }, "deploying", null],
    ["follows its objects", { head: head({ operations: [following] }), assessment: broken }, "failed", crash.message],
    [
      "heals although its deploy failed",
      { head: head({ operations: [operation({ outcome: "failed", problems: [crash] })] }), assessment: well },
      "ready",
      null,
    ],
    [
      "is deploying while an operation writes, whatever failed before",
      { head: head({ operations: [operation()], failure: [refusal] }), assessment: broken },
      "deploying",
      null,
    ],
    [
      "stays failed after a refused apply although the old pods look well",
      { head: head({ failure: [refusal] }), assessment: well },
      "failed",
      refusal.message,
    ],
    [
      "stays deleting, and shows what holds the teardown",
      { head: head({ intent: "deleting", failure: [refusal] }), assessment: broken },
      "deleting",
      refusal.message,
    ],
    ["is deleting while a teardown writes", { head: head({ operations: [tearingDown] }) }, "deleting", null],
    ["is deleted for a tombstone", { head: head({ intent: "deleted", failure: [refusal] }) }, "deleted", null],
    ["is sleeping with no pods", { head: head({ intent: "sleeping" }), assessment: broken }, "sleeping", null],
    [
      "is never ready on objects that cannot be read",
      { head: head(), assessment: well, unreadable: [refusal] },
      "failed",
      refusal.message,
    ],
  ])("%s", (_, observed, status, cause) => {
    expect(stateOf(observed)).toMatchObject({ status, cause });
  });

  it.each([
    [operation(), "running", "Deploy again"],
    [tearingDown, "deleting", "Tear the environment down again"],
  ] as const)("is failed, with a fix, when the writing process is gone (%#)", (writing, intent, fix) => {
    const state = stateOf({ head: head({ intent, operations: [writing] }), assessment: well, interrupted: true });
    expect(state.status).toBe("failed");
    expect(state.problems).toMatchObject([{ code: "interrupted", fix: expect.stringContaining(fix) }]);
    expect(state.operations).toMatchObject([{ outcome: "failed", steps: [{ state: "failed" }] }]);
  });

  it("keeps a long cause short on the row and whole in the problem", () => {
    const state = stateOf({ head: head({ failure: [{ ...refusal, message: "x".repeat(5000) }] }) });
    expect([state.cause?.length, state.problems[0]?.message.length]).toEqual([300, 5000]);
  });

  describe("with a secret parameter", () => {
    const entry = { id: "1", time: "", type: "warning", object: "Pod/web", reason: "Failed", count: 1 } as const;
    const observed: Observation = {
      head: head({ hasSecretParameters: true }),
      assessment: { ...broken, warnings: [crash] },
      timeline: [{ ...entry, message: "pulling web:hunter2" }],
    };

    it("hides it in all text from the cluster", () => {
      const state = stateOf({ ...observed, redactor: new Redactor(["hunter2"]) });
      expect(state.cause).toBe("web crashes with (hidden)");
      expect(JSON.stringify(state)).not.toContain("hunter2");
    });

    it("withholds that text until the secret is known", () => {
      const state = stateOf(observed);
      expect(state).toMatchObject({ status: "failed", problems: [{ code: "crash" }] });
      expect(JSON.stringify(state)).not.toContain("hunter2");
    });
  });
});

it("counts no workload as ready for having 0 of 0 pods while a wake is starting them", () => {
  const sleep = { since: "2026-01-01T00:00:00.000Z", cause: "manual", by: "developer" } as RecordHead["sleep"];
  const waking = head({ sleep, operations: [operation({ type: "wake" })] });
  const { workloads } = stateOf({
    head: waking,
    assessment: { ...well, workloads: [{ ...web, desired: 0, state: "ready" }] },
  });
  expect(workloads).toMatchObject([{ state: "progressing" }]);
});
