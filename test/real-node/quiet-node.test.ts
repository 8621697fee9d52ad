import { describe } from "vitest";
import { needsQuietNode, testCase } from "./case-test";
import { cases } from "./cases";

describe("a deploy on a node that has nothing else to do", () => {
  for (const each of cases.filter(needsQuietNode)) testCase(each);
});
