import { describe, expect, it } from "vitest";
import { printField, printValues } from "@/lib/cli/print/diff";
import { failureDocument, printFailure } from "@/lib/cli/print/result";
import { escapeControls, jsonText } from "@/lib/cli/print/escape";
import { printBranches, printEnvironments } from "@/lib/cli/print/list";
import { printLogLine } from "@/lib/cli/print/log";
import { printPlan, printVerdict } from "@/lib/cli/print/plan";
import { printProblems } from "@/lib/cli/print/problem";
import { styleFor, wrap, relativeTime } from "@/lib/cli/print/style";
import { fittedTable, table } from "@/lib/cli/print/table";
import { OffshootError } from "@/lib/model/error";
import type { Change, Plan } from "@/lib/model/plan";
import { problem } from "@/lib/model/problem";

const plain = styleFor({}, {});
const coloured = styleFor({ isTTY: true, columns: 80 }, {});

const change = (action: Change["action"], label: string, more: Partial<Change> = {}): Change => {
  const [kind = "", name = ""] = label.split("/");
  return {
    action,
    apiVersion: "v1",
    kind,
    name,
    namespace: "review",
    fields: [],
    consequences: [],
    consent: null,
    ...more,
  };
};

const plan: Plan = {
  environment: "review",
  namespace: "review",
  project: null,
  branch: null,
  commit: "91be07d".padEnd(40, "0"),
  previousCommit: "3f9c2ab".padEnd(40, "0"),
  launch: false,
  digest: "sha256:1",
  summary: ["Deletes CronJob/report."],
  changes: [
    change("unchanged", "ConfigMap/quiet"),
    change("update", "Deployment/auth", {
      consequences: ["Restarts 2 pods"],
      fields: [{ path: "spec.replicas", before: 1, after: 2 }],
    }),
    change("replace", "Service/db", { consent: "--replace" }),
    change("delete", "CronJob/report"),
  ],
  warnings: [],
  blockers: [],
};

describe("a plan", () => {
  it("shows consequences, then deletions, then the rest, and only counts what is unchanged", () => {
    expect(printPlan(plan, plain)).toEqual([
      "Deploy 91be07d over 3f9c2ab to review   1 delete · 1 replace · 1 update · 1 unchanged",
      "",
      "Deletes CronJob/report.",
      "",
      "- delete   CronJob/report",
      "± replace  Service/db       needs --replace",
      "~ update   Deployment/auth",
      "    Restarts 2 pods",
      "    spec.replicas",
      "      - 1",
      "      + 2",
    ]);
    expect(printVerdict(plan, plain).join("\n")).toMatch(/add --replace.*--plan sha256:1/s);
  });

  it("marks the characters that changed", () => {
    expect(printValues("shop/auth:1.24-slim", "shop/auth:1.25-slim", coloured)).toEqual([
      coloured.red(`- shop/auth:1.2${coloured.inverse("4")}-slim`),
      coloured.green(`+ shop/auth:1.2${coloured.inverse("5")}-slim`),
    ]);
  });

  it("compares a file line by line, with a little context", () => {
    const before = Array.from({ length: 100 }, (_, n) => `line ${n}\n`).join("");
    expect(printValues(before, before.replace("line 50\n", "fifty\n"), plain)).toEqual([
      "  … 47 unchanged lines",
      "  line 47",
      "  line 48",
      "  line 49",
      "- line 50",
      "+ fifty",
      "  line 51",
      "  line 52",
      "  line 53",
      "  … 46 unchanged lines",
    ]);
  });

  it.each([
    [80, "80", ["- 80", '+ "80"']],
    ["a", "a ", ["- a", '+ "a "']],
    [null, "", ['+ ""']],
    ["a", "a\n", ["  a", "+ "]],
    [{ port: 80 }, null, ["- port: 80"]],
  ])("shows the difference between %j and %j", (before, after, lines) => {
    expect(printValues(before, after, plain)).toEqual(lines);
  });

  it("says that a hidden value changes", () => {
    const field = { path: "data.password", before: "(hidden)", after: "(hidden)", hidden: true };
    expect(printField(field, plain)).toEqual(["data.password  changes (hidden)"]);
  });
});

describe("what is long", () => {
  const screen = { ...plain, width: 60, folds: true };
  const many = (action: Change["action"], kind: string, amount: number) =>
    Array.from({ length: amount }, (_, n) =>
      change(action, `${kind}/${action}-${n}`, { file: "deploy/all.yaml", line: n }),
    );
  const large = { ...plan, changes: [...many("create", "ConfigMap", 1800), ...many("create", "Secret", 100)] };

  it("is folded on a terminal, but for what deletes or needs consent, and ends with its counts", () => {
    const risky = [...many("delete", "Service", 99), change("update", "Job/seed", { losesData: true })];
    const lines = printPlan({ ...large, changes: [...large.changes, ...many("update", "Job", 70), ...risky] }, screen);
    expect(lines.filter((line) => line.startsWith("- delete"))).toHaveLength(99);
    expect(lines.filter((line) => line.startsWith("+ create"))).toHaveLength(30);
    expect(lines.join(" ")).toMatch(/Job\/seed +loses data … 40 more to update: 40 Job\./);
    expect(lines.join(" ")).toContain("… 1,870 more to create: 1,770 ConfigMap and 100 Secret. --verbose lists them.");
    expect(lines.slice(-4)).toEqual(lines.slice(0, 4));
    expect(lines.filter((line) => line.length > 60)).toEqual([]);
  });

  it("is whole with --verbose, and in a pipe", () => {
    for (const lines of [printPlan(large, screen, { verbose: true }), printPlan(large, plain)])
      expect(lines.filter((line) => line.startsWith("+ create"))).toHaveLength(1900);
  });

  it("keeps both ends of a diff of 10,000 lines", () => {
    const file = (word: string) => Array.from({ length: 5000 }, (_, n) => `${word} ${n}\n`).join("");
    const lines = printValues(file("old"), file("new"), screen);
    expect([lines.length, lines[0], lines[30], lines[60]]).toEqual([
      61,
      "- old 0",
      "… 9,940 more lines, which --verbose shows",
      "+ new 4999",
    ]);
    expect(printValues(file("old"), file("new"), plain)).toHaveLength(10_000);
  });

  it("keeps the part of one endless line that changed", () => {
    const line = (word: string) => "a".repeat(5000) + word + "z".repeat(5000);
    expect(printValues(line("OLD"), line("NEW"), screen)).toEqual(
      ["- ", "+ "].map((mark, side) => {
        const middle = "a".repeat(100) + ["OLD", "NEW"][side] + "z".repeat(297);
        return `${mark}[… 4,900 characters]${middle}[… 4,703 characters]`;
      }),
    );
  });

  it("counts the problems that are alike, and still shows a rare one", () => {
    const found = (code: string) => problem({ code, message: code, fix: "" });
    const lines = printProblems([...Array.from({ length: 500 }, () => found("common")), found("rare")], screen);
    expect(lines.filter(Boolean).slice(9)).toEqual([
      "✕ common",
      "✕ rare",
      "✕ 490 more like these, which -o json lists",
    ]);
  });

  it("in one branch's name stays whole, and pushes no other row along", () => {
    const long = "feature/".padEnd(200, "x");
    const items: any = ["main", long].map((name) => ({ name, commit: plan.commit, environment: "shop" }));
    expect(printBranches({ items }, screen)).toEqual([
      "BRANCH  COMMIT   ENVIRONMENT",
      "main    91be07d  shop",
      long,
      "        91be07d  shop",
    ]);
    expect(printBranches({ items }, plain).slice(1)).toEqual(["main    91be07d  shop", `${long}  91be07d  shop`]);
  });

  it("in a last column is wrapped beside the others, or under them where there is no room", () => {
    const text = "one two three four five six seven eight";
    expect(fittedTable([["name", text]], { ...screen, width: 38 })).toEqual([
      "name  one two three four five six",
      "      seven eight",
    ]);
    expect(fittedTable([["a-much-longer-name", text]], { ...screen, width: 44 })).toEqual([
      "a-much-longer-name",
      `    ${text}`,
    ]);
  });
});

describe("a problem", () => {
  const missing = problem({
    code: "missing-secret",
    object: "Deployment/auth",
    message: "A Secret does not exist.",
    evidence: ["secret not found"],
    fix: "Add it.",
    file: "auth.yaml",
    line: 21,
  });

  it("has its cause, place, evidence and fix", () => {
    expect(printProblems([missing], plain)).toEqual([
      "✕ A Secret does not exist.",
      "  auth.yaml:21  Deployment/auth",
      "  │ secret not found",
      "  Fix: Add it.",
    ]);
  });

  it("is in a refusal's blockers once, beside the plan's fields", () => {
    const details = { code: "blocked", message: "It is blocked.", fix: "Fix it." };
    const error = new OffshootError({
      class: "blocked",
      ...details,
      problems: [missing],
      plan: { ...plan, blockers: [missing] },
    });
    expect(failureDocument(error)).toEqual({ ...plan, blockers: [missing], problems: [missing], error: details });
  });

  it("that is the whole error is said once", () => {
    const error = new OffshootError({ class: "invalid", code: "usage", message: "No.", fix: "Say yes." });
    expect(printFailure(failureDocument(error), plain)).toEqual(["✕ No.", "  Fix: Say yes."]);
  });
});

describe("a terminal", () => {
  const text = "a\x1b[2Jb\x1b]0;title\x07c\x9b1A\r\u202e";

  it("cannot be driven by users' text, in values or keys", () => {
    const spelt = "a\\x1b[2Jb\\x1b]0;title\\x07c\\x9b1A\\r\\u202e";
    expect(escapeControls({ [text]: [text, 1, null] })).toEqual({ [spelt]: [spelt, 1, null] });
  });

  it("cannot be driven through JSON, which still holds the exact text", () => {
    expect(jsonText(text)).toMatch(/^[ -~]+$/);
    expect(JSON.parse(jsonText(text))).toBe(text);
  });

  it("gets a log's colours and none of its other sequences", () => {
    const line = { pod: "web-1", container: "app", time: null, text: "\x1b[31mred\x1b[2J\x08\r" };
    expect(printLogLine(line, coloured, { prefix: false, timestamps: false })).toBe("\x1b[31mred\\x08\x1b[0m");
    expect(printLogLine(line, plain, { prefix: true, timestamps: false })).toBe("web-1/app red\\x08");
  });

  it.each([
    [true, {}, true],
    [true, { NO_COLOR: "1" }, false],
    [true, { TERM: "dumb" }, false],
    [false, { CI: "true" }, false],
    [false, { FORCE_COLOR: "1" }, true],
  ])("(%s) with %j has colours: %s", (isTTY, env, expected) => {
    expect(styleFor({ isTTY }, env).isColorSupported).toBe(expected);
  });

  it("gets columns that line up, whatever the script or colour", () => {
    const red = coloured.red("ab");
    expect(
      table([
        ["功能", "x"],
        [red, "y"],
        ["a\nb", "z"],
      ]),
    ).toEqual(["功能  x", `${red}    y`, "a b   z"]);
  });

  it("gets a list that fits it, with each cause under its row", () => {
    const time = new Date().toISOString();
    const item: any = {
      name: "shop-feature-single-sig-0a1b2c3d",
      status: "failed",
      branch: "feature/single-sign-on",
      commit: plan.commit,
      latestCommit: null,
      owner: "developer",
      deployedAt: time,
      expiresAt: time,
      labels: {},
      cause: "No Secret.",
    };
    expect(printEnvironments([item], { ...plain, width: 80 }, false)).toEqual([
      "NAME                              STATUS  BRANCH                  COMMIT",
      "shop-feature-single-sig-0a1b2c3d  failed  feature/single-sign-on  91be07d",
      "  └ No Secret.",
    ]);
    expect(printEnvironments([item], plain, false)).toEqual([
      expect.stringContaining("OWNER"),
      expect.stringContaining("No Secret."),
    ]);
  });

  it("gets times as people say them", () => {
    const now = Date.parse("2030-01-10T12:00:00Z");
    const times = ["2030-01-10T11:59:50Z", "2030-01-10T11:00:00Z", "2030-01-13T11:59:00Z"];
    expect(times.map((time) => relativeTime(time, now))).toEqual(["just now", "1 hour ago", "in 3 days"]);
  });
});

describe("widths on a terminal", () => {
  it("line up columns after wide characters, joined emoji and colours", () => {
    const rows = ["日本", "👩‍💻", coloured.red("e\u0301")].map((cell) => [cell, "x"]);
    expect(table(rows)).toEqual(["日本  x", "👩‍💻    x", `${coloured.red("e\u0301")}     x`]);
  });

  it("keep a wrapped line's indentation, and never break an address", () => {
    const address = `https://example.com/${"a".repeat(30)}`;
    expect(wrap(`  could not fetch ${address} in time`, { ...plain, width: 30 }, 0)).toEqual([
      "  could not fetch",
      `  ${address}`,
      "  in time",
    ]);
  });
});
