import { linkOf } from "@/lib/cli/addresses";
import { describeResources } from "@/lib/model/amounts";
import type { CheckStatus } from "@/lib/model/checks";
import { allComponents } from "@/lib/model/component-commits";
import type { EnvironmentDetail, PodSummary, TimelineEntry, Workload } from "@/lib/model/environment";
import { describeMonthly } from "@/lib/model/money";
import { accessWords, objectLabel } from "@/lib/model/names";
import { describeSleep } from "@/lib/model/sleep";
import { count, shortCommit } from "@/lib/model/text";
import { printComponents } from "./components";
import { printOverrides } from "./env";
import { lifetimeFacts } from "./expiry";
import { isBehind, pairs, statusLabel } from "./list";
import { printProblems, printWarnings } from "./problem";
import { blocks, clip, indent, printSection, wrap, type Style, relativeTime } from "./style";
import { fittedTable, headedTable, table } from "./table";
import { printTests } from "./tests";

const barLength = 8;
const recentEvents = 8;
const longestEvent = 160;
const margin = 2;
const colours = { ready: "green", progressing: "cyan", waiting: "yellow", failed: "red" } as const;

export function workloadRow(workload: Workload, style: Style): string[] {
  const { state, ready, desired, note } = workload;
  const filled =
    state === "ready" ? barLength : Math.min(barLength, Math.floor((barLength * ready) / Math.max(1, desired)));
  return [
    objectLabel(workload),
    style[colours[state]]("█".repeat(filled)) + style.dim("░".repeat(barLength - filled)),
    `${ready}/${desired}`,
    style[colours[state]](note ?? state),
  ];
}

export function checkLine({ path, state, detail }: CheckStatus, style: Style): string {
  const marks = {
    pending: style.dim("○"),
    progressing: style.cyan("●"),
    passed: style.green("✓"),
    failed: style.red("✕"),
  };
  return `${marks[state]} ${path} ${detail}`;
}

function printFacts(detail: EnvironmentDetail, style: Style): string[] {
  const { commit, commitMessage, latestCommit } = detail;
  const freshness =
    latestCommit === null
      ? ""
      : isBehind(detail)
        ? style.yellow(`newer: ${shortCommit(latestCommit)}`)
        : style.dim("latest");
  const [last] = detail.operations;
  const link = detail.managed ? linkOf(detail.name, detail.url) : null;
  const cost = describeMonthly(detail.monthlyCost);
  const facts: [string, string | null | undefined][] = [
    ["Link", link && link !== detail.url ? style.underline(link) : undefined],
    ["URL", detail.url && style.underline(detail.url)],
    ...Object.entries(detail.links),
    ["Access", detail.access && accessWords[detail.access]],
    ["Project", detail.project],
    ["Branch", detail.branch],
    [
      "Commit",
      detail.components ? null : commit && [shortCommit(commit), commitMessage, freshness].filter(Boolean).join("  "),
    ],
    ["Pending", detail.pending && `${detail.pending.message} ${detail.pending.fix}`],
    ["Cluster", detail.cluster],
    ["Namespace", `${detail.namespace}${detail.ownsNamespace ? "" : " (shared)"}`],
    detail.managed
      ? ["Revision", `${detail.revision}, deployed ${relativeTime(detail.deployedAt)}`]
      : ["Unmanaged", `made ${relativeTime(detail.createdAt)}, deployed ${relativeTime(detail.deployedAt)}`],
    ["Requests", detail.requested && describeResources(detail.requested).join(", ")],
    ["Cost", cost && `${cost}, an estimate from requests`],
    ["Last change", last && `${last.type} by ${last.actor}, ${relativeTime(last.startedAt)}: ${last.outcome}`],
    ["Tests", detail.tests === "idle" ? `not run: offshoot test ${detail.name}` : detail.tests],
    ["Last opened", detail.openedAt && relativeTime(detail.openedAt)],
    ["Asleep", detail.sleep && `${describeSleep(detail.sleep)}, ${relativeTime(detail.sleep.since)}`],
    ["Owner", detail.owner],
    ...lifetimeFacts(detail),
    ["Labels", pairs(detail.labels, "  ")],
    ["Parameters", pairs(detail.parameters, "  ")],
  ];
  const rows = facts.flatMap(([label, value]) => (value ? [[style.dim(label), value]] : []));
  return fittedTable(rows, style, { margin });
}

function printEvents(timeline: TimelineEntry[], style: Style, verbose: boolean): string[] {
  const shown = verbose ? timeline : timeline.slice(-recentEvents);
  const room = style.folds && !verbose ? longestEvent : Infinity;
  const rows = shown.map((entry) => [
    style.dim(relativeTime(entry.time)),
    entry.type === "warning" ? style.yellow(`! ${entry.object}`) : entry.object,
    clip(entry.message, room) + (entry.count > 1 ? ` (×${entry.count})` : ""),
  ]);
  return fittedTable(rows, style, { margin });
}

function printObjects({ objects }: EnvironmentDetail, style: Style, verbose: boolean): string[] {
  const shown = verbose ? objects : objects.filter(({ relation }) => relation !== "owned");
  const hidden = objects.length - shown.length;
  return [
    ...table(shown.map((object) => [objectLabel(object), object.relation === "owned" ? "" : object.relation])),
    ...(hidden > 0 ? [style.dim(`${count(hidden, "owned object")}, which --verbose lists`)] : []),
  ];
}

function printPods(pods: PodSummary[], style: Style): string[] {
  const headings = ["NAME", "STATE", "READY", "RESTARTS", "CREATED"];
  const rows = pods.map((pod) => [
    pod.name,
    pod.state,
    pod.ready ? "yes" : "no",
    String(pod.restarts),
    relativeTime(pod.createdAt),
  ]);
  return headedTable(headings, rows, style, { margin, dispensable: ["CREATED", "READY"] });
}

export function printStatus(detail: EnvironmentDetail, style: Style, verbose: boolean): string[] {
  const workloads = detail.workloads.map((workload) => [
    ...workloadRow(workload, style),
    style.dim(workload.images.join(", ")),
  ]);
  return blocks(
    [`${style.bold(detail.name)}  ${statusLabel(detail.status, style)}`, ...indent(printFacts(detail, style))],
    printProblems([...detail.problems, ...(detail.testRun?.problems ?? [])], style),
    printWarnings(detail.warnings, style),
    printSection("Components", printComponents(allComponents(detail), style), style),
    printSection("Variables", printOverrides(detail.env, style), style),
    printSection("Notes", detail.notes ? wrap(detail.notes.trim(), style, 2) : [], style),
    printSection("Workloads", fittedTable(workloads, style, { margin, dispensable: [1] }), style),
    printSection("Checks", detail.checks?.map((check) => checkLine(check, style)) ?? [], style),
    printSection("Tests", printTests(detail.testRun?.results, style, verbose ? "all" : "failed"), style),
    printSection("Pods", printPods(detail.pods, style), style),
    printSection("Objects", printObjects(detail, style, verbose), style),
    printSection("Timeline", printEvents(detail.timeline, style, verbose), style),
  );
}
