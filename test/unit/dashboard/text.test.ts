import { expect, test } from "vitest";
import { bugReport } from "@/components/actions/bug-report";
import { colouredPieces, plainText } from "@/components/logs/log-text";
import { isWebAddress } from "@/components/ui/external-link";
import type { EnvironmentDetail } from "@/lib/model/environment";

test.each([
  ["\x1b[31m", "text-bad"],
  ["\x1b[1;92m", "text-good font-semibold"],
  ["\x1b[38;5;21m", "text-busy"],
  ["\x1b[38;2;250;200;10m", "text-warn"],
])("the terminal colour %j becomes one of the theme's", (code, className) => {
  expect(colouredPieces(`${code}text\x1b[0m`)).toEqual([{ text: "text", className }]);
});

test("a log line loses what only a terminal would act on, and nothing else", () => {
  expect(plainText("\x1b]0;title\x07\x1b[2K\x1b[32m<b>ok</b>\x1b[0m\t[1m]\r")).toBe("<b>ok</b>\t[1m]");
});

test("only http and https addresses become links", () => {
  const addresses = [
    "https://a.test/",
    "HTTP://a.test",
    "javascript:alert(1)",
    "data:text/html,x",
    "//a.test",
    "/path",
    " https://a.test",
    null,
  ];
  expect(addresses.filter(isWebAddress)).toEqual(["https://a.test/", "HTTP://a.test"]);
});

test("a commit message cannot add Markdown to a bug report", () => {
  const environment = {
    name: "a",
    commit: "abc",
    commitMessage: "Fix `x`\n# @all",
    workloads: [],
    problems: [],
    parameters: {},
  };
  expect(bugReport(environment as unknown as EnvironmentDetail, "http://localhost/")).toContain(
    "- **Commit:** `abc` `` Fix `x` # @all ``\n",
  );
});
