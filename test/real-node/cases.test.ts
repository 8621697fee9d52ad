import { describe, it } from "vitest";
import { kubectl } from "@/test/support/kubectl";
import { cases } from "./cases";
import { environment } from "./environment";

const slow = /crash|database|probe|evicted|unbound|keeps/;
// The slow ones start first, so that the quick ones fill the gaps.
const inOrder = cases.toSorted((a, b) => Number(slow.test(b.name)) - Number(slow.test(a.name)));

describe.concurrent("a deploy on a real node", () => {
  for (const { name, text, ends, code, names, namespaceLabel } of inOrder) {
    it(`${name} ends ${ends}${code ? ` with ${code}` : ""}`, async (context) => {
      const { expect } = context;
      const app = environment(context);
      if (namespaceLabel) {
        await kubectl(["create", "namespace", app.name]);
        await kubectl(["label", "namespace", app.name, namespaceLabel]);
      }
      const result = await app.deploy(text, ...(namespaceLabel ? ["-n", app.name] : []));
      const said = JSON.stringify([result.problems, result.warnings]);

      expect([result.status, result.exitCode], said).toEqual([ends, ends === "ready" ? 0 : 1]);
      expect(result.problems[0]?.code, said).toBe(code);
      for (const word of names) expect(said).toContain(word);
      for (const problem of result.problems) {
        expect(problem).toMatchObject({ fix: expect.stringMatching(/\w/), line: expect.any(Number) });
        await app.get(problem.object!);
      }
    });
  }
});
