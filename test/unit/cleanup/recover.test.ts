import { expect, test } from "vitest";
import { HIDDEN } from "@/lib/model/plan";
import { lostParameterFindings, unattendedBlockers, withoutPastJobs } from "@/lib/operations/recover/steps";
import { mayBeAdoptedElsewhere } from "@/lib/stack/leftover";
import { job, secret } from "@/test/support/objects";

/** The blockers of a recovery that would change a Secret. */
function blockersOf(provenance: object, request: object) {
  const live = secret("login", {});
  const decisions = [{ action: "update", ref: { kind: "Secret", name: "login" }, live }];
  const draft = { target: { leftover: { provenance }, stack: { name: "qa" } }, decisions, removals: [] };
  return lostParameterFindings({} as any, request, draft as any).blockers ?? [];
}

test("a webhook or a timer recovers a leftover only if that changes and wakes nothing", () => {
  function isBlocked(action: string, { asleep = false, unattended = true } = {}) {
    const draft = { target: { leftover: { asleep }, stack: { name: "qa" } }, decisions: [], removals: [{ action }] };
    return unattendedBlockers({ actor: { unattended } } as any, draft as any).length > 0;
  }
  expect([isBlocked("update"), isBlocked("delete"), isBlocked("keep", { asleep: true })]).toEqual([true, true, true]);
  expect([isBlocked("unchanged"), isBlocked("update", { unattended: false })]).toEqual([false, false]);
});

test("the placeholder does not count as a lost secret that is given again", () => {
  const given = (TOKEN: string) => blockersOf({ withheld: ["TOKEN"] }, { parameters: { TOKEN } });
  expect(given(HIDDEN)).toMatchObject([{ code: "lost-parameter", field: "TOKEN" }]);
  expect([given("again"), given("")]).toEqual([[], []]);
});

test("a clone's seed, which it never ran, does not run when it is recovered at a newer commit", () => {
  const body = job("seed");
  const ref = { apiVersion: "batch/v1", kind: "Job", name: "seed" };
  function actionOf(cloned?: boolean) {
    const target = { leftover: { provenance: { commit: "a".repeat(40), cloned } } };
    const draft = { target, rendered: { commit: "b".repeat(40) }, key: "a2V5" };
    return withoutPastJobs([{ action: "create", ref, body, manifest: { object: body } } as any], draft as any, 0)[0]
      ?.action;
  }
  expect([actionOf(true), actionOf()]).toEqual(["unchanged", "create"]);
});

test("what may have been adopted in another namespace is not deleted with a recovered environment", () => {
  const [made, later] = ["2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z"];
  function isSpared(namespace: string, time: string) {
    const metadata = { name: "db", namespace, creationTimestamp: made, managedFields: [{ manager: "offshoot", time }] };
    return mayBeAdoptedElsewhere({ apiVersion: "v1", kind: "Secret", metadata } as any, "qa");
  }
  expect([isSpared("data", later), isSpared("data", made), isSpared("qa", later)]).toEqual([true, false, false]);
});

test("a lost secret must be given again even if only a hook or a new object reads it", () => {
  const project = { parameters: { TOKEN: { type: "secret" } } };
  function lost(provenance: object | undefined, step: object) {
    const target = { leftover: { provenance }, stack: { name: "qa" }, project };
    const draft = { target, decisions: [{ ref: { kind: "Job" }, ...step }], removals: [] };
    return lostParameterFindings({} as any, {}, draft as any).blockers?.map(({ field }) => field);
  }
  for (const step of [{ action: "create" }, { action: "unchanged", phases: [] }]) {
    expect([lost({ withheld: ["TOKEN"] }, step), lost(undefined, step)]).toEqual([["TOKEN"], ["TOKEN"]]);
    expect(lost({}, step)).toEqual([]);
  }
  expect(lost(undefined, { action: "unchanged" })).toEqual([]);
});
