import type { IncomingMessage, ServerResponse } from "node:http";
import type { Controller } from "./controller";
import { statusesOf, type SimulatedPod, type SimulatedContainerStatus, type Terminated } from "./pod";
import { scriptOf } from "./script";

const FOLLOW_MS = 250;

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
function chooseRun(pod: SimulatedPod, status: SimulatedContainerStatus, previous: boolean): Run | string {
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
function simulatedLog(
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
function formatTime(time: number): string {
  const microseconds = Math.round(time * 1000);
  const fraction = String(microseconds % 1000).padStart(3, "0");
  return new Date(Math.floor(microseconds / 1000)).toISOString().replace("Z", `${fraction}000Z`);
}

function refuse(response: ServerResponse, code: number, message: string): void {
  response.writeHead(code, { "content-type": "text/plain" }).end(message);
}

function startOf(query: URLSearchParams): number {
  const seconds = query.get("sinceSeconds");
  const since = seconds ? Date.now() - Number(seconds) * 1000 : Date.parse(query.get("sinceTime") ?? "");
  // A line at exactly that time counts.
  return Number.isNaN(since) ? 0 : since - 0.0005;
}

/** The kubelet's route that the API server calls for `kubectl logs`. */
export function serveLogs(pods: Controller<SimulatedPod>, request: IncomingMessage, response: ServerResponse): void {
  const [path = "", search] = (request.url ?? "").split("?");
  const query = new URLSearchParams(search);
  const [, route, namespace = "", name = "", container] = path.split("/");
  if (route !== "containerLogs") return refuse(response, 400, "the sandbox's pods are simulated, and have only logs");

  const pod = pods.get(namespace, name);
  if (!pod) return refuse(response, 404, `pod "${name}" does not exist`);
  const status = statusesOf(pod.status).find((each) => each.name === container);
  if (!status) return refuse(response, 400, `container "${container}" in pod "${name}" is not available`);
  const chosen = chooseRun(pod, status, query.get("previous") === "true");
  if (typeof chosen === "string") return refuse(response, 400, chosen);

  let run = chosen;
  let after = startOf(query);
  let room = Number(query.get("limitBytes") ?? Infinity);
  const send = (tail: number): void => {
    const lines = simulatedLog(pod, status, run, after, Date.now());
    after = lines.at(-1)?.time ?? after;
    const stamp = (time: number): string => (query.get("timestamps") === "true" ? `${formatTime(time)} ` : "");
    const shown = lines.slice(Math.max(lines.length - tail, 0)).map(({ time, text }) => `${stamp(time)}${text}\n`);
    const bytes = Buffer.from(shown.join("")).subarray(0, room);
    room -= bytes.length;
    if (bytes.length > 0) response.write(bytes);
  };
  response.writeHead(200, { "content-type": "text/plain" }).flushHeaders();
  send(Number(query.get("tailLines") ?? Infinity));
  if (query.get("follow") !== "true" || run.terminated) return void response.end();

  const timer = setInterval(() => {
    const current = statusesOf(pods.get(namespace, name)?.status ?? {}).find(
      ({ containerID }) => containerID === status.containerID,
    );
    run = { ...run, terminated: current?.state.terminated };
    if (current) send(Infinity);
    if (current?.state.running && room > 0) return;
    clearInterval(timer);
    response.end();
  }, FOLLOW_MS);
  response.on("close", () => clearInterval(timer));
}
