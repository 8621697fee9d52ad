import { z } from "zod";
import { BulkAction, BulkList, BulkRequest, Review, ReviewRequest } from "@/lib/model/bulk";
import { Queue, QueueQuery } from "@/lib/model/cleanup";
import { route } from "./route";

export const cleanupRoutes = [
  route({
    id: "queue",
    method: "GET",
    path: "/queue",
    summary: "The clean-up queue: what is stale and why, and what it requests",
    query: QueueQuery.shape,
    answers: [{ status: 200, description: "The longest stale first", json: Queue }],
    handle: ({ offshoot, query }) => offshoot.queue(query),
  }),
  route({
    id: "staleCount",
    method: "GET",
    path: "/queue/count",
    summary: "How many environments are stale",
    answers: [{ status: 200, description: "The count", json: z.object({ count: z.number().int() }) }],
    handle: ({ offshoot }) => offshoot.staleCount(),
  }),
  route({
    id: "reviewBulk",
    method: "POST",
    path: "/bulk-reviews",
    summary: "What a bulk action would do to each of these environments. It changes nothing",
    body: ReviewRequest,
    answers: [{ status: 200, description: "A stamp for each that it would work on", json: Review }],
    handle: ({ offshoot, body }) => offshoot.reviewBulk(body),
  }),
  route({
    id: "startBulk",
    method: "POST",
    path: "/bulk-actions",
    summary: "Work on exactly the reviewed environments, but for those that were deployed or held since",
    body: BulkRequest,
    answers: [{ status: 202, description: "It is stored, and goes on without the caller", json: BulkAction }],
    async handle({ offshoot, body }) {
      const action = await offshoot.startBulk(body);
      return Response.json(action, { status: 202, headers: { location: `/api/v1/bulk-actions/${action.id}` } });
    },
  }),
  route({
    id: "bulkActions",
    method: "GET",
    path: "/bulk-actions",
    summary: "The recent bulk actions",
    answers: [{ status: 200, description: "Newest first", json: BulkList }],
    handle: ({ offshoot }) => offshoot.bulkActions(),
  }),
  route({
    id: "bulkAction",
    method: "GET",
    path: "/bulk-actions/{id}",
    summary: "A bulk action's progress, and its result for each environment",
    answers: [{ status: 200, description: "It has ended once `endedAt` is set", json: BulkAction }],
    handle: ({ offshoot, segments }) => offshoot.bulkAction(segments.id),
  }),
  route({
    id: "stopBulk",
    method: "POST",
    path: "/bulk-actions/{id}/stop",
    summary: "Skip the environments that a bulk action has not begun on",
    answers: [{ status: 200, description: "The action", json: BulkAction }],
    handle: ({ offshoot, segments }) => offshoot.stopBulk(segments.id),
  }),
];
