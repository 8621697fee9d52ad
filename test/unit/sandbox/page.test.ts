import { expect, it } from "vitest";
import { renderPage } from "@/lib/sandbox/node/page-html";

it("shows a branch's name on an environment's page as text, never as markup", () => {
  const html = renderPage({ status: 200, title: "</title><b>", text: "<i>", facts: { Branch: '<img src="x">&' } });
  expect(html).toContain("<dd>&#60;img src=&#34;x&#34;&#62;&#38;</dd>");
  expect(html).not.toMatch(/<(img|b|i)[ >]/);
});
