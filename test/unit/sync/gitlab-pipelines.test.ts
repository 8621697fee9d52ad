import { expect, test } from "vitest";
import type { StatusState } from "@/lib/store/branch-note";
import { pipelineStatuses } from "@/test/support/forge/gitlab";
import { statusesOn } from "@/test/support/forge/state";
import { connect } from "./connect";

async function openRequest() {
  const { local, api, clock } = await connect("gitlab");
  clock.time = Date.now();
  const push = local.push("feature");
  const { request } = local.open("feature");
  const subject = { ...push, request: { number: request.number, fork: false, sourceBranch: "feature" } };
  return {
    local,
    clock,
    push,
    request,
    verdict: async () => (await api.pipeline(subject)).state,
    tell: (state: StatusState) => api.setStatus(subject, { name: "offshoot/shop", state, description: "" }),
    shown: () => pipelineStatuses(local, push.commit),
  };
}

test("our status makes no pipeline, and is sent again once the commit has one", async () => {
  const { local, push, tell, shown } = await openRequest();
  expect(await tell("success"), "a project with no pipelines gets no status").toBe(true);
  local.setPipeline(local.push("other"), "success");
  expect(await tell("success")).toBe(false);
  expect(shown()).toEqual([]);
  local.setPipeline(push, "running");
  expect(await tell("success")).toBe(true);
  expect(statusesOn(local, push.commit)).toMatchObject([{ state: "success" }]);
  expect(shown()).toEqual(["running"]);
});

test.each([
  ["skipped", "skipped", "none"],
  ["invalid", "failed", "failed"],
] as const)("our status does not turn a pipeline that is %s green", async (state, status, expected) => {
  const { local, push, tell, shown, verdict } = await openRequest();
  local.setPipeline(push, state);
  for (const each of ["pending", "success"] as const) await tell(each);
  expect([shown(), await verdict()]).toEqual([[status], expected]);
});

test("a status of ours that is all there is to a pipeline is no build, and ends as canceled", async () => {
  const { local, push, tell, shown, verdict } = await openRequest();
  const { pipeline } = local.setPipeline(push, "skipped");
  local.statuses.push({ commit: push.commit, name: "offshoot/other", state: "success", pipeline: pipeline.id });
  local.setStatus(push, "offshoot/shop", "running");
  expect(await verdict()).toBe("none");
  await tell("success");
  expect(shown()[1]).toBe("canceled");
});

test("our status joins the request's own pipeline, and none if that is a merged result's", async () => {
  const { local, push, request, tell } = await openRequest();
  const { pipeline } = local.setPipeline(push, "failed", { request: request.number });
  local.setPipeline(push, "success");
  await tell("success");
  expect(local.statuses).toMatchObject([{ pipeline: pipeline.id }]);
  local.setPipeline(local.mergedResult(request), "failed", { request: request.number });
  await tell("success");
  expect(local.statuses).toHaveLength(1);
});

test("a status that meets another is tried again, and a lasting conflict is no refusal", async () => {
  const { local, push, tell } = await openRequest();
  local.setPipeline(push, "success");
  local.conflicts = 1;
  await tell("success");
  expect(statusesOn(local, push.commit)).toMatchObject([{ state: "success" }]);
  local.conflicts = Infinity;
  await expect(tell("failure")).rejects.toMatchObject({ class: "unavailable", code: "forge-busy" });
});

test.each(["schedule", "security_orchestration_policy", "ondemand_dast_scan", "parent_pipeline", "chat"])(
  "a pipeline from the source %s is no build, and gets no status",
  async (source) => {
    const { local, push, verdict, tell } = await openRequest();
    local.setPipeline(push, "success", { source });
    await tell("success");
    expect([await verdict(), local.statuses]).toEqual(["none", []]);
  },
);

test("a later pipeline mends one that failed, and does not overtake one that still runs", async () => {
  const { local, push, verdict } = await openRequest();
  local.setPipeline(push, "running");
  local.setPipeline(push, "success", { source: "trigger" });
  expect(await verdict()).toBe("building");
  local.setPipeline(push, "failed");
  expect(await verdict()).toBe("built");
});

test("a merged result's pipeline counts beside the branch's, and only for the commit that it merged", async () => {
  const { local, push, request, verdict } = await openRequest();
  const merge = local.mergedResult(request);
  local.setPipeline(push, "success");
  local.setPipeline(merge, "running", { request: request.number });
  expect(await verdict()).toBe("building");
  local.setPipeline(merge, "success", { request: request.number });
  expect(await verdict()).toBe("built");
  local.push("feature");
  local.setPipeline(local.mergedResult(request), "failed", { request: request.number });
  expect(await verdict()).toBe("built");
});

test("another system's status is no build while GitLab's own pipeline may yet come, and a licence bot's never is", async () => {
  const { local, clock, push, verdict } = await openRequest();
  local.setStatus(push, "license/cla", "success");
  expect(await verdict()).toBe("none");
  local.setStatus(push, "jenkins", "success");
  expect(await verdict()).toBe("built");
  local.setPipeline(local.push("other"), "success");
  expect(await verdict()).toBe("building");
  clock.time += 3 * 60_000;
  expect(await verdict()).toBe("built");
});
