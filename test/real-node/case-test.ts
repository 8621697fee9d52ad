import { it } from "vitest";
import { kubectl } from "@/test/support/kubectl";
import type { cases } from "./cases";
import { environment } from "./environment";

/** Its outcome depends on the kubelet reporting an exit within three seconds, so it gets the node to itself. */
export const needsQuietNode = ({ name }: { name: string }) => name === "crashes-after-a-moment";

export function testCase({ name, text, ends, code, names, namespaceLabel }: (typeof cases)[number]) {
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
