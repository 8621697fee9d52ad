import type { Brake } from "@/lib/model/brake";
import type { Lifetime, PassItem, PassResult } from "@/lib/model/expiry";
import { standingHold, type Holdable } from "@/lib/model/held";
import { count } from "@/lib/model/text";
import { printProblems } from "./problem";
import { blocks, indent, wrap, type Style, relativeTime } from "./style";
import { branchCell, headedTable } from "./table";

type Lived = Holdable & { expiresAt: string | null; removesAt?: string };

/** The lines of `status` on how long an environment lives. */
export function lifetimeFacts(environment: Lived): [label: string, value: string | null | undefined][] {
  const { pin, expiresAt, removesAt } = environment;
  const hold = standingHold(environment, Date.now());
  const isPast = Date.parse(expiresAt ?? "") <= Date.now();
  const fate = removesAt ? `; removed with its data ${relativeTime(removesAt)} unless it is extended` : "";
  return [
    [isPast ? "Expired" : "Expires", expiresAt && !pin ? relativeTime(expiresAt) + fate : undefined],
    ["Held", hold && `by ${hold.by}, ends ${relativeTime(hold.until)}: ${hold.reason}`],
    ["Pinned", pin && `by ${pin.by}: ${pin.reason}`],
  ];
}

export function printLifetime({ name, expiresAt, hold, pin, sleeping }: Lifetime, style: Style): string[] {
  const at = (time: string): string => `${relativeTime(time)} ${style.dim(`(${time.replace(/\.\d+/, "")})`)}`;
  const subject = style.bold(name);
  const held = hold ? [`${subject} is held by ${hold.by}: ${hold.reason}`, `The hold ends ${at(hold.until)}.`] : [];
  if (pin) return [...held, `${subject} is pinned by ${pin.by}, so it never expires: ${pin.reason}`];
  if (!expiresAt) return [...held, `${subject} has no lifetime, so it never expires.`];
  if (hold && expiresAt <= hold.until) return [...held, "It expires then, unless it is extended."];
  if (Date.parse(expiresAt) <= Date.now()) {
    return [style.yellow(`${subject} has expired, and goes at the next pass. To keep it: offshoot extend ${name}`)];
  }
  return [
    ...held,
    `${subject} expires ${at(expiresAt)}.`,
    ...(sleeping ? [`It is asleep: offshoot wake ${name}`] : []),
  ];
}

const words: Record<PassItem["action"], { planned: string; done: string }> = {
  warn: { planned: "would warn", done: "warned" },
  sleep: { planned: "would sleep", done: "put to sleep" },
  wake: { planned: "would wake", done: "woken" },
  teardown: { planned: "would tear down", done: "torn down" },
};

function verdict({ action, outcome }: PassItem, style: Style): string {
  if (outcome === "failed") return style.red(`${action} failed`);
  if (outcome === "skipped") return style.dim("skipped");
  return outcome === "started" ? "deleting" : words[action][outcome];
}

function printBrake({ causes, items, digest }: Brake, style: Style): string[] {
  const rows = items.map(({ name, branch, owner, reason }) => [name, branchCell(branch, style), owner, reason]);
  return blocks(
    [
      style.bold(style.yellow(`The brake has stopped the removal of ${count(items.length, "environment")}.`)),
      ...causes.flatMap((cause) => wrap(cause, style, 0)),
    ],
    indent(
      headedTable(["NAME", "BRANCH", "OWNER", "REASON"], rows, style, { margin: 2, dispensable: ["OWNER", "BRANCH"] }),
    ),
    [
      `To let exactly these go:  offshoot cleanup --approve ${digest}`,
      "To keep one:              offshoot extend NAME, or offshoot hold NAME",
    ],
  );
}

export function printPass({ items, brake }: PassResult, style: Style): string[] {
  if (items.length === 0 && !brake) return ["Nothing is due."];
  const rows = items.map((item) => [item.name, verdict(item, style), item.detail]);
  const problems = new Map(items.flatMap((item) => item.problems).map((found) => [found.message, found]));
  return blocks(
    headedTable(["NAME", "RESULT", "DETAIL"], rows, style),
    printProblems([...problems.values()], style),
    brake ? printBrake(brake, style) : [],
  );
}
