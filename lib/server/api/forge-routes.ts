import { z } from "zod";
import { Inbox, Pipeline } from "@/lib/model/forge";
import { route } from "./route";

export const forgeRoutes = [
  route({
    id: "inbox",
    method: "GET",
    path: "/inbox",
    summary: "Recent deliveries, the deploys that are pending, and how each project is kept in step",
    answers: [{ status: 200, description: "The inbox", json: Inbox }],
    handle: ({ offshoot }) => offshoot.inbox(),
  }),
  route({
    id: "pipeline",
    method: "GET",
    path: "/projects/{project}/pipeline",
    summary: "Whether a branch's commit is building, failed or built",
    query: { branch: z.string(), commit: z.string().regex(/^[0-9a-f]{40}$/, "it must be a commit's full id") },
    answers: [{ status: 200, description: "`none` if there is none, or the forge cannot be asked", json: Pipeline }],
    handle: ({ offshoot, segments, query }) => offshoot.pipeline(segments.project, query),
  }),
];
