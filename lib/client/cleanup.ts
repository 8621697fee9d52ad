import type { Cleaning } from "@/lib/model/cleanup";
import type { Endpoint } from "./endpoint";
import { path } from "./paths";

export function httpCleanup(endpoint: Endpoint): Cleaning {
  return {
    queue: (query) => endpoint.json({ path: "/queue", query }),
    staleCount: () => endpoint.json({ path: "/queue/count" }),
    reviewBulk: (body) => endpoint.json({ method: "POST", path: "/bulk-reviews", body }),
    startBulk: (body) => endpoint.json({ method: "POST", path: "/bulk-actions", body }),
    bulkAction: async (id) => endpoint.json({ path: path`/bulk-actions/${id}` }),
    bulkActions: () => endpoint.json({ path: "/bulk-actions" }),
    stopBulk: async (id) => endpoint.json({ method: "POST", path: path`/bulk-actions/${id}/stop` }),
  };
}
