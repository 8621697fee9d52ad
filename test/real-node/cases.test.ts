import { describe } from "vitest";
import { needsQuietNode, testCase } from "./case-test";
import { cases } from "./cases";

const slow = /crash|database|probe|evicted|unbound|keeps/;
// The slow ones start first, so that the quick ones fill the gaps.
const inOrder = cases.toSorted((a, b) => Number(slow.test(b.name)) - Number(slow.test(a.name)));

describe.concurrent("a deploy on a real node", () => {
  for (const each of inOrder) if (!needsQuietNode(each)) testCase(each);
});
