import { expect, test } from "vitest";
import { worstPipeline } from "@/lib/model/component-words";

test.each([
  [["built", "failed", "building"], "failed"],
  [["built", "building"], "building"],
  [["none", undefined, "built"], "built"],
  [[undefined], undefined],
] as const)("a branch whose repositories' pipelines are %j reads %s", (states, shown) => {
  expect(worstPipeline(states.map((state) => state && { state, url: null }))?.state).toBe(shown);
});
