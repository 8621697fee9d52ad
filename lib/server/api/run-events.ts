import type { Command, Wait } from "@/lib/model/request";
import type { RunEvent } from "@/lib/model/run-event";
import type { ServedOffshoot } from "@/lib/service/served";

function supersedes(newer: RunEvent, older: RunEvent | undefined): boolean {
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
  const push = (event: RunEvent): void => {
    if (supersedes(event, queue.at(-1))) queue.pop();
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
    if (event) yield event;
    else if (failure) throw failure.error;
    else await new Promise<void>((resolve) => (wake = resolve));
    if (event?.type === "result") return;
  }
}
