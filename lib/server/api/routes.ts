import { z } from "zod";
import { cleanupRoutes } from "./cleanup-routes";
import { expiryRoutes } from "./expiry-routes";
import { forgeRoutes } from "./forge-routes";
import { openApiDocument } from "./openapi";
import { readRoutes } from "./read-routes";
import { route, type Route } from "./route";
import { setupRoutes } from "./setup-routes";
import { sleepRoutes } from "./sleep-routes";
import { tokenRoutes } from "./token-routes";
import { webhookRoute } from "./webhook";
import { writeRoutes } from "./write-routes";

export const routes: Route[] = [
  ...readRoutes,
  ...writeRoutes,
  ...sleepRoutes,
  ...expiryRoutes,
  ...cleanupRoutes,
  ...forgeRoutes,
  ...setupRoutes,
  ...tokenRoutes,
  route({
    id: "openapi",
    method: "GET",
    path: "/openapi.json",
    summary: "This document",
    answers: [{ status: 200, description: "OpenAPI 3.1", json: z.looseObject({ openapi: z.string() }) }],
    handle: async () => openApiDocument([...routes, webhookRoute]),
  }),
];
