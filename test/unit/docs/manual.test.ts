import { describe, expect, it } from "vitest";
import { nodesOf, pages, textOf } from "@/test/support/manual";
import { faultsOf } from "./faults";

const block = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\``;

describe("the manual", () => {
  it.each(pages)("has links that lead somewhere, and commands and examples that parse, in %s", async (page) =>
    expect(await faultsOf(page, textOf(page))).toEqual([]),
  );

  it.each([
    ["[a](nowhere.md)", "nowhere.md"],
    ["| a |\n|---|\n| [a](plans.md#nowhere) |", "#nowhere"],
    ["![a](images/nothing.png)", "nothing.png"],
    ["## Rules\n### Rules", "#rules"],
    [block("sh", "offshoot deploy a \\\n  --adopts"), "--adopts"],
    [block("sh parse-only", "A=b offshoot lists"), "lists"],
    [block("sh", "a=$(cat b | offshoot branches)"), "missing required argument"],
    ["`offshoot teardown --adopt`", "--adopt"],
    ["`offshoot destroy`", "destroy"],
    ["`lib/nothing.ts`", "lib/nothing.ts"],
    ["`npm run nothing`", "npm run nothing"],
    [block("yaml", "projects: {shop: {tll: 3d}}"), "tll"],
    [block("yaml", "parameters: {A: {type: colour}}"), "type"],
    [block("yaml", "kind: ConfigMap\nmetadata: {name: a}"), "apiVersion"],
  ])("would not get away with %j", async (text, named) =>
    expect(await faultsOf("docs/page.md", text)).toEqual([expect.stringContaining(named)]),
  );

  it("lists every page in the README", () => {
    const linked = nodesOf(textOf("README.md").split("## Manual")[1]!, "link").map(({ url }) => url);
    expect(["README.md", ...linked].sort()).toEqual(pages.toSorted());
  });
});
