import type { EnvironmentState } from "@/lib/model/environment";
import type { Step } from "@/lib/model/operation";
import { objectLabel } from "@/lib/model/names";
import type { Progress } from "@/lib/model/service";
import type { LogLine } from "@/lib/model/stream";
import { countReady } from "@/lib/model/text";
import { escapeControls } from "./print/escape";
import { printLogLine } from "./print/log";
import { checkLine, workloadRow } from "./print/status";
import { indent, elapsed } from "./print/style";
import { table } from "./print/table";
import type { Terminal } from "./terminal";

const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const frameMilliseconds = 100;
const mostWorkloads = 14;
/** Some CI systems end a job that prints nothing for minutes. */
const heartbeatMilliseconds = 60_000;

/** Shows an operation as it goes: redrawn in place on a terminal, and as one line for each change elsewhere. */
export class ProgressView {
  private readonly startedAt = Date.now();
  private readonly said = new Map<string, string>();
  private readonly logged = new Set<string>();
  private readonly timer: NodeJS.Timeout;
  private doing = "Planning";
  private state: EnvironmentState | undefined;

  /** `prefix` tells apart operations that run side by side. They get lines, since only one could be redrawn. */
  constructor(
    private readonly terminal: Terminal,
    private readonly prefix: string = "",
  ) {
    this.timer = this.animated
      ? setInterval(() => this.draw(), frameMilliseconds)
      : setInterval(() => this.say("heartbeat", `${this.doing} (${this.elapsed()})`), heartbeatMilliseconds);
  }

  update(progress: Progress): void {
    switch (progress.type) {
      case "queued":
        this.doing = progress.holder
          ? `Waiting for ${progress.holder}, who is changing this environment`
          : "Waiting for a turn on the server";
        return this.animated ? undefined : this.say("queued", this.doing);
      case "step":
        return this.step(progress.step);
      case "rollout":
        return this.rollout(progress.state);
      case "log":
        return this.log(progress.lines);
      case "plan":
        return;
    }
  }

  stop(): void {
    clearInterval(this.timer);
    this.terminal.live([]);
  }

  private get animated(): boolean {
    return this.terminal.animated && this.prefix === "";
  }

  private elapsed(): string {
    return elapsed(Date.now() - this.startedAt);
  }

  private say(topic: string, text: string): void {
    if (this.said.get(topic) === text) return;
    this.said.set(topic, text);
    this.terminal.note(this.prefix + text, (line) => [line]);
  }

  /** A Job's log is the command's output, unless that is one document. */
  private log(lines: LogLine[]): void {
    for (const { pod, container } of lines) if (pod) this.logged.add(`${pod}/${container}`);
    const show = { prefix: this.logged.size > 1, timestamps: false };
    const isOutput = this.terminal.format === "text" && !lines[0]?.notice;
    this.terminal[isOutput ? "show" : "note"](null, (_, style) => lines.map((line) => printLogLine(line, style, show)));
  }

  private step(step: Step): void {
    // A copy's count of bytes, after the colon, is left to the heartbeat.
    if (step.state === "running" && step.name === "copy" && !this.animated)
      this.say("copying", `  ${step.detail.replace(/: .*/, "")}`);
    if (step.state === "running") return void (this.doing = step.detail);
    if (this.said.get(step.name) === step.state) return;
    this.said.set(step.name, step.state);
    const checks = (step.name === "follow" && this.state?.checks?.filter(({ state }) => state !== "pending")) || [];
    // The workloads are ready, if it is a check that has failed.
    if (checks.length > 0) step = { ...step, state: "done" };
    this.terminal.note({ ...step, prefix: this.prefix }, ({ prefix, state, detail, milliseconds }, style) => {
      const time = milliseconds === undefined ? "" : `  ${style.dim(elapsed(milliseconds))}`;
      return [`${prefix}${state === "done" ? style.green("✓") : style.red("✕")} ${detail}${time}`];
    });
    for (const check of checks) this.terminal.note(check, (shown, style) => [this.prefix + checkLine(shown, style)]);
  }

  private rollout(state: EnvironmentState): void {
    this.state = escapeControls(state);
    if (state.workloads.length > 0) this.doing = countReady(state.workloads);
    const asking = state.checks?.find((check) => check.state === "progressing");
    if (asking) this.doing = `${asking.path} ${asking.detail}`;
    if (this.animated) return;
    for (const workload of state.workloads) {
      const label = objectLabel(workload);
      this.say(label, `  ${label} ${workload.ready}/${workload.desired} ${workload.note ?? workload.state}`);
    }
    for (const { code, object, message } of [...state.problems, ...state.warnings])
      this.say(`${code} ${object}`, `  ! ${message}`);
  }

  private draw(): void {
    const style = this.terminal.noteStyle;
    const { workloads = [], problems = [], warnings = [] } = this.state ?? {};
    const shown = workloads.length > mostWorkloads ? workloads.filter(({ state }) => state !== "ready") : workloads;
    const frame = spinner.charAt(Math.floor(Date.now() / frameMilliseconds) % spinner.length);
    this.terminal.live([
      `${style.cyan(frame)} ${escapeControls(this.doing)}  ${style.dim(this.elapsed())}`,
      ...indent(table(shown.slice(0, mostWorkloads).map((workload) => workloadRow(workload, style)))),
      ...indent([...problems, ...warnings].slice(0, 4).map(({ message }) => style.yellow(`! ${message}`))),
    ]);
  }
}
