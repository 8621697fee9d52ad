import type { Command, Wait } from "@/lib/model/request";
import type { RunEvent } from "@/lib/model/run-event";
import type { ServedOffshoot } from "@/lib/service/served";

/** Characters of a Job's log that may wait for a slow reader. */
const LOG_BACKLOG = 4 << 20;

const linesLeftOut: RunEvent = {
  type: "log",
  lines: [
    { pod: "", container: "", time: null, text: "Lines are left out, since they were read too slowly.", notice: true },
  ],
};

function logSize(event: RunEvent | undefined): number {
  return event?.type === "log" ? event.lines.reduce((sum, { text }) => sum + text.length + 100, 0) : 0;
}

function supersedes(newer: RunEvent, older: RunEvent | undefined): boolean {
  if (newer === linesLeftOut) return older === linesLeftOut;
  if (newer.type === "step") return older?.type === "step" && older.step.name === newer.step.name;
  return newer.type === "rollout" && older?.type === "rollout";
}

/** An operation's progress, and then its result. The operation never waits for the reader, who skips to the newest. */
export async function* runEvents(
  offshoot: ServedOffshoot,
  command: Command,
  wait: Wait,
  signal: AbortSignal,
): AsyncGenerator<RunEvent> {
  const queue: RunEvent[] = [];
  let failure: { error: unknown } | undefined;
  let wake = (): void => undefined;
  let backlog = 0;
  const push = (given: RunEvent): void => {
    const event = given.type === "log" && backlog > LOG_BACKLOG ? linesLeftOut : given;
    if (supersedes(event, queue.at(-1))) backlog -= logSize(queue.pop());
    backlog += logSize(event);
    queue.push(event);
    wake();
  };

  offshoot
    .run(command, { wait, signal, onProgress: push, onStart: (operation) => push({ type: "started", operation }) })
    .then(
      (result) => push({ type: "result", result }),
      (error: unknown) => {
        failure = { error };
        wake();
      },
    );

  for (;;) {
    const event = queue.shift();
    backlog -= logSize(event);
    if (event) yield event;
    else if (failure) throw failure.error;
    else await new Promise<void>((resolve) => (wake = resolve));
    if (event?.type === "result") return;
  }
}
