import { Operation } from "@/lib/model/operation";
import { ObjectRef, Plan } from "@/lib/model/plan";
import { DeployRequest, RedeployRequest, Result, TeardownRequest, Wait, type Command } from "@/lib/model/request";
import { RunEvent } from "@/lib/model/run-event";
import { route, type Exchange, type Route } from "./route";
import { runEvents } from "./run-events";

export const waiting = {
  wait: Wait.optional().describe("Holds the answer until all is applied, or until the rollout or teardown has ended"),
};

export const operationAnswers: Route["answers"] = [
  { status: 202, description: "The operation has started, and goes on without the caller", json: Operation },
  {
    status: 200,
    description: "With `wait`: how it ended, also if it failed. With `Accept: text/event-stream`, progress comes first",
    json: Result,
    events: RunEvent,
  },
];

export async function operate(exchange: Exchange, command: Command, wait: Wait | undefined): Promise<object> {
  const { offshoot, request, signal } = exchange;
  if (!wait) {
    const operation = await offshoot.start(command);
    return Response.json(operation, { status: 202, headers: { location: `/api/v1/operations/${operation.id}` } });
  }
  return request.headers.get("accept")?.includes("text/event-stream")
    ? exchange.stream(runEvents(offshoot, command, wait, signal))
    : offshoot.run(command, { wait, signal });
}

export const writeRoutes = [
  route({
    id: "plan",
    method: "POST",
    path: "/plans",
    summary: "What a deploy would do",
    body: DeployRequest,
    answers: [{ status: 200, description: "The plan, with any blockers in it", json: Plan }],
    handle: ({ offshoot, body, signal }) => offshoot.plan(body, signal),
  }),
  route({
    id: "deploy",
    method: "POST",
    path: "/deploys",
    summary: "Launch, update or roll back. A stale `digest` gives 409 and the new plan",
    query: waiting,
    body: DeployRequest,
    answers: operationAnswers,
    handle: (input) => operate(input, { type: "deploy", request: input.body }, input.query.wait),
  }),
  route({
    id: "redeploy",
    method: "POST",
    path: "/environments/{name}/redeploy",
    summary: "Deploy the branch's newest commit, and restart what runs a moving tag",
    query: waiting,
    body: RedeployRequest,
    answers: operationAnswers,
    handle: (input) =>
      operate(input, { type: "redeploy", name: input.segments.name, request: input.body }, input.query.wait),
  }),
  route({
    id: "reset",
    method: "POST",
    path: "/environments/{name}/reset",
    summary: "Start over with empty volumes. For its plan, send `name` and the option `reset` to /plans",
    query: waiting,
    body: RedeployRequest,
    answers: operationAnswers,
    handle(input) {
      const { options, digest } = input.body;
      const request = { name: input.segments.name, digest, options: { ...options, reset: true } };
      return operate(input, { type: "deploy", request }, input.query.wait);
    },
  }),
  route({
    id: "planTeardown",
    method: "GET",
    path: "/environments/{name}/teardown-plan",
    summary: "What a teardown would remove",
    answers: [{ status: 200, description: "The plan", json: Plan }],
    handle: ({ offshoot, segments }) => offshoot.planTeardown(segments.name),
  }),
  route({
    id: "teardown",
    method: "DELETE",
    path: "/environments/{name}",
    summary: "Tear an environment down. Its options go in the query or the body",
    query: { ...waiting, ...TeardownRequest.shape },
    body: TeardownRequest,
    answers: operationAnswers,
    handle(input) {
      const { segments, query, body } = input;
      const { digest = body.digest, reason = body.reason, timeout = body.timeout } = query;
      const request = { digest, reason, timeout, unlessHeld: query.unlessHeld ?? body.unlessHeld };
      return operate(input, { type: "teardown", name: segments.name, request }, query.wait);
    },
  }),
  route({
    id: "restart",
    method: "POST",
    path: "/environments/{name}/restart",
    summary: "Restart one workload's pods",
    body: ObjectRef,
    answers: [{ status: 204, description: "The restart has begun" }],
    async handle({ offshoot, segments, body }) {
      await offshoot.restart(segments.name, body);
      return new Response(null, { status: 204 });
    },
  }),
];
