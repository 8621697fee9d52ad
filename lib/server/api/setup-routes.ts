import { Checks, Configuration } from "@/lib/model/setup";
import { route } from "./route";

export const setupRoutes = [
  route({
    id: "configuration",
    method: "GET",
    path: "/configuration",
    summary: "The projects' rules in use, and what is wrong with the last edit of offshoot.yaml",
    answers: [{ status: 200, description: "The configuration, without secrets", json: Configuration }],
    handle: ({ offshoot }) => offshoot.configuration(),
  }),
  route({
    id: "checks",
    method: "GET",
    path: "/checks",
    summary: "Checks the server's configuration, cluster, rights, remotes and programs",
    answers: [{ status: 200, description: "Each check, whatever its outcome", json: Checks }],
    handle: ({ offshoot }) => offshoot.checks(),
  }),
];
