import { z } from "zod";
import { EnvironmentDetail, EnvironmentList, ListQuery } from "@/lib/model/environment";
import { CompareQuery, Comparison, Drift, History } from "@/lib/model/history";
import { Operation } from "@/lib/model/operation";
import { ObjectRef } from "@/lib/model/plan";
import { BranchList } from "@/lib/model/project";
import { LiveObject, Overview } from "@/lib/model/service";
import { LogLine, LogQuery, StreamEvent } from "@/lib/model/stream";
import { route } from "./route";

export const readRoutes = [
  route({
    id: "overview",
    method: "GET",
    path: "/overview",
    summary: "The caller, the cluster and the projects",
    answers: [{ status: 200, description: "The overview", json: Overview }],
    handle: ({ offshoot }) => offshoot.overview(),
  }),
  route({
    id: "branches",
    method: "GET",
    path: "/projects/{project}/branches",
    summary: "A project's branches, newest first",
    query: { q: z.string().optional() },
    answers: [{ status: 200, description: "The branches", json: BranchList }],
    handle: ({ offshoot, segments, query }) => offshoot.branches(segments.project, query.q),
  }),
  route({
    id: "list",
    method: "GET",
    path: "/environments",
    summary: "List environments",
    query: ListQuery.shape,
    answers: [{ status: 200, description: "One page. `next` is the next page's cursor", json: EnvironmentList }],
    handle: ({ offshoot, query }) => offshoot.list(query),
  }),
  route({
    id: "status",
    method: "GET",
    path: "/environments/{name}",
    summary: "One environment, with its objects and problems",
    answers: [{ status: 200, description: "The environment", json: EnvironmentDetail }],
    handle: ({ offshoot, segments }) => offshoot.status(segments.name),
  }),
  route({
    id: "history",
    method: "GET",
    path: "/environments/{name}/history",
    summary: "An environment's revisions, newest first",
    answers: [{ status: 200, description: "The revisions", json: History }],
    handle: ({ offshoot, segments }) => offshoot.history(segments.name),
  }),
  route({
    id: "drift",
    method: "GET",
    path: "/environments/{name}/drift",
    summary: "What was changed by hand since the last deploy",
    answers: [{ status: 200, description: "The drift", json: Drift }],
    handle: ({ offshoot, segments }) => offshoot.drift(segments.name),
  }),
  route({
    id: "object",
    method: "GET",
    path: "/environments/{name}/object",
    summary: "One of an environment's objects or pods as the cluster has it, with secrets hidden",
    query: ObjectRef.shape,
    answers: [{ status: 200, description: "The object", json: LiveObject }],
    handle: ({ offshoot, segments, query }) => offshoot.object(segments.name, query),
  }),
  route({
    id: "logs",
    method: "GET",
    path: "/environments/{name}/logs",
    summary: "The logs of an environment's pods",
    query: LogQuery.shape,
    answers: [{ status: 200, description: "Batches of lines", events: z.array(LogLine) }],
    handle: ({ offshoot, segments, query, signal, stream }) => stream(offshoot.logs(segments.name, query, signal)),
  }),
  route({
    id: "compare",
    method: "GET",
    path: "/comparisons",
    summary: "Compare two revisions, each written NAME or NAME@3",
    query: CompareQuery.shape,
    answers: [{ status: 200, description: "The differences", json: Comparison }],
    handle: ({ offshoot, query }) => offshoot.compare(query),
  }),
  route({
    id: "operation",
    method: "GET",
    path: "/operations/{id}",
    summary: "An operation's steps and outcome",
    answers: [{ status: 200, description: "The operation", json: Operation }],
    handle: ({ offshoot, segments }) => offshoot.operation(segments.id),
  }),
  route({
    id: "events",
    method: "GET",
    path: "/events",
    summary: "Changes to the list, or to one environment",
    query: { environment: z.string().optional() },
    answers: [{ status: 200, description: "A snapshot, then each change", events: StreamEvent }],
    handle: ({ offshoot, query, signal, stream }) => stream(offshoot.events(query.environment, signal)),
  }),
];
