import { expect, test } from "vitest";
import { HIDDEN } from "@/lib/model/plan";
import { lostParameterFindings } from "@/lib/operations/recover/steps";
import { secret } from "@/test/support/objects";

/** The blockers of a recovery that would change a Secret. */
function blockersOf(provenance: object, request: object = {}, actor: object = {}) {
  const live = secret("login", {});
  const decisions = [{ action: "update", ref: { kind: "Secret", name: "login" }, live }];
  const draft = { target: { leftover: { provenance }, stack: { name: "qa" } }, decisions, removals: [] };
  return lostParameterFindings({ actor } as any, request, draft as any).blockers ?? [];
}

test("a webhook or a timer does not overwrite a leftover whose deploy brought files or values", () => {
  expect(blockersOf({ brought: true }, {}, { unattended: true })).toMatchObject([{ code: "lost-parameter" }]);
  expect(blockersOf({ brought: true })).toEqual([]);
  expect(blockersOf({}, {}, { unattended: true })).toEqual([]);
});

test("the placeholder does not count as a lost secret that is given again", () => {
  const given = (TOKEN: string) => blockersOf({ withheld: ["TOKEN"] }, { parameters: { TOKEN } });
  expect(given(HIDDEN)).toMatchObject([{ code: "lost-parameter", field: "TOKEN" }]);
  expect([given("again"), given("")]).toEqual([[], []]);
});
