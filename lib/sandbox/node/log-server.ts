import type { IncomingMessage, ServerResponse } from "node:http";
import type { Controller } from "./controller";
import { chooseRun, formatTime, simulatedLog } from "./log-lines";
import { statusesOf, type SimulatedPod } from "./pod";

const FOLLOW_MS = 250;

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
