import { ActivityFilter, ActivityList, ActivityQuery } from "@/lib/model/activity";
import { activityCsv, allActivity } from "@/lib/model/activity-csv";
import { BrakeApproval } from "@/lib/model/brake";
import { ExpiryOverview, ExtendRequest, Lifetime, PassRequest, PassResult } from "@/lib/model/expiry";
import { HoldRequest, ReleaseRequest } from "@/lib/model/hold";
import { route, type Route } from "./route";

const lifetime: Route["answers"] = [{ status: 200, description: "Its expiry, hold and pin now", json: Lifetime }];

export const expiryRoutes = [
  route({
    id: "extend",
    method: "POST",
    path: "/environments/{name}/extend",
    summary: "Put an environment's expiry off",
    body: ExtendRequest,
    answers: lifetime,
    handle: ({ offshoot, segments, body }) => offshoot.extend(segments.name, body),
  }),
  route({
    id: "hold",
    method: "POST",
    path: "/environments/{name}/hold",
    summary: "Keep pushes, expiry and bulk actions away from an environment for a time, or pin it for good",
    body: HoldRequest,
    answers: lifetime,
    handle: ({ offshoot, segments, body }) => offshoot.hold(segments.name, body),
  }),
  route({
    id: "release",
    method: "POST",
    path: "/environments/{name}/release",
    summary: "End a hold, or take a pin away",
    body: ReleaseRequest,
    answers: lifetime,
    handle: ({ offshoot, segments, body }) => offshoot.release(segments.name, body),
  }),
  route({
    id: "expiry",
    method: "GET",
    path: "/expiry",
    summary: "The environments whose end is near, and the brake if it is on",
    answers: [{ status: 200, description: "Both", json: ExpiryOverview }],
    handle: ({ offshoot }) => offshoot.expiry(),
  }),
  route({
    id: "expiryPass",
    method: "POST",
    path: "/expiry/passes",
    summary: "Do one pass now, as the server does by itself every few seconds",
    body: PassRequest,
    answers: [{ status: 200, description: "A result for each environment, and the brake", json: PassResult }],
    handle: ({ offshoot, body }) => offshoot.expiryPass(body),
  }),
  route({
    id: "approveBrake",
    method: "POST",
    path: "/brake/approvals",
    summary: "Let exactly the reviewed environments go. A stale `digest` gives 409",
    body: BrakeApproval,
    answers: [{ status: 204, description: "They go at the next pass" }],
    async handle({ offshoot, body }) {
      await offshoot.approveBrake(body.digest);
      return new Response(null, { status: 204 });
    },
  }),
  route({
    id: "activity",
    method: "GET",
    path: "/activity",
    summary: "Who did what to which environment, newest first",
    query: ActivityQuery.shape,
    answers: [{ status: 200, description: "One page", json: ActivityList }],
    handle: ({ offshoot, query }) => offshoot.activity(query),
  }),
  route({
    id: "activityCsv",
    method: "GET",
    path: "/activity.csv",
    summary: "All the activity that matches, for a spreadsheet",
    query: ActivityFilter.shape,
    answers: [{ status: 200, description: "`text/csv` in UTF-8, in which no cell is a formula" }],
    handle: async ({ offshoot, query }) =>
      new Response(activityCsv(await allActivity(offshoot, query)), {
        headers: {
          "content-type": "text/csv; charset=utf-8",
          "content-disposition": 'attachment; filename="offshoot-activity.csv"',
        },
      }),
  }),
];
