import { SleepRequest } from "@/lib/model/request";
import { Visit } from "@/lib/model/sleep";
import { route } from "./route";
import { operate, operationAnswers, waiting } from "./write-routes";

export const sleepRoutes = [
  route({
    id: "sleep",
    method: "POST",
    path: "/environments/{name}/sleep",
    summary: "Stop the workloads, and keep everything else",
    query: waiting,
    body: SleepRequest,
    answers: operationAnswers,
    handle: (input) =>
      operate(input, { type: "sleep", name: input.segments.name, request: input.body }, input.query.wait),
  }),
  route({
    id: "wake",
    method: "POST",
    path: "/environments/{name}/wake",
    summary: "Start what was running before the sleep, and renew the expiry",
    query: waiting,
    body: SleepRequest,
    answers: operationAnswers,
    handle: (input) =>
      operate(input, { type: "wake", name: input.segments.name, request: input.body }, input.query.wait),
  }),
  route({
    id: "visit",
    method: "POST",
    path: "/environments/{name}/visit",
    summary: "Say that it is being used: renews the expiry, and puts off sleep",
    answers: [{ status: 200, description: "Whether it has to be woken", json: Visit }],
    handle: ({ offshoot, segments }) => offshoot.visit(segments.name),
  }),
];
