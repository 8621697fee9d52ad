import type { SimulatedContainerStatus, SimulatedPod, Terminated } from "./pod";
import { scriptOf } from "./script";

export interface SimulatedLogLine {
  time: number;
  text: string;
}

/** One run of a container, counted from 0. */
export interface Run {
  number: number;
  startedAt: number;
  terminated?: Terminated;
}

const TICK_MS = 2000;
/** Older lines have been rotated away. */
const KEPT = 2000;
const paths = ["/", "/products", "/healthz", "/products/42", "/cart", "/healthz", "/checkout"];

function ended(number: number, terminated: Terminated): Run {
  return { number, startedAt: Date.parse(terminated.startedAt), terminated };
}

/** The run that a request for a log is about, or the kubelet's reason that there is none. */
export function chooseRun(pod: SimulatedPod, status: SimulatedContainerStatus, previous: boolean): Run | string {
  const { state, lastState, restartCount } = status;
  const subject = `container "${status.name}" in pod "${pod.metadata.name}"`;
  const last = lastState.terminated && ended(state.waiting ? restartCount : restartCount - 1, lastState.terminated);
  if (previous) return last ?? `previous terminated ${subject} not found`;
  if (state.running) return { number: restartCount, startedAt: Date.parse(state.running.startedAt) };
  if (state.terminated) return ended(restartCount, state.terminated);

  const reason = state.waiting?.reason ?? "";
  const phrases: Record<string, string> = {
    ErrImagePull: "image can't be pulled",
    ImagePullBackOff: "trying and failing to pull image",
  };
  return last ?? `${subject} is waiting to start: ${phrases[reason] ?? reason}`;
}

/** What a run has printed by now, after the time `after`. No two lines share a time. Nothing is stored. */
export function simulatedLog(
  pod: SimulatedPod,
  status: SimulatedContainerStatus,
  run: Run,
  after: number,
  now: number,
): SimulatedLogLine[] {
  const script = scriptOf(pod, status.name);
  const opening = [`Simulated container: ${status.image} is not really running.`, ...script.lines];
  // Microseconds apart, so that even a long text comes before the first tick.
  const lines = opening.map((text, index) => ({ time: run.startedAt + index / 1000, text }));

  const end = run.terminated ? Date.parse(run.terminated.finishedAt) : now;
  const ticks = Math.floor((end - run.startedAt) / TICK_MS);
  const first = Math.max(1, ticks - KEPT, Math.floor((after - run.startedAt) / TICK_MS));
  for (let tick = first; tick <= ticks; tick++) {
    const text = `GET ${paths[tick % paths.length]} 200 ${3 + ((tick * 7) % 40)}ms (simulated request ${tick})`;
    lines.push({ time: run.startedAt + tick * TICK_MS, text });
  }
  if (run.terminated) {
    const closing = run.terminated.exitCode === 0 ? ["Done."] : (script.crash(run.number)?.lines ?? []);
    lines.push(...closing.map((text, index) => ({ time: end + (opening.length + index) / 1000, text })));
  }
  return lines.filter(({ time }) => time > after);
}

/** RFC 3339 with nanoseconds, as the kubelet writes it. */
export function formatTime(time: number): string {
  const microseconds = Math.round(time * 1000);
  const fraction = String(microseconds % 1000).padStart(3, "0");
  return new Date(Math.floor(microseconds / 1000)).toISOString().replace("Z", `${fraction}000Z`);
}
