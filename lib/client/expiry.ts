import type { ExpiryService } from "@/lib/model/expiry-service";
import type { Endpoint } from "./endpoint";
import { path } from "./paths";

export function httpExpiry(endpoint: Endpoint): ExpiryService {
  const method = "POST";
  return {
    extend: async (name, body) => endpoint.json({ method, path: path`/environments/${name}/extend`, body }),
    hold: async (name, body) => endpoint.json({ method, path: path`/environments/${name}/hold`, body }),
    release: async (name, body) => endpoint.json({ method, path: path`/environments/${name}/release`, body }),
    expiry: () => endpoint.json({ path: "/expiry" }),
    expiryPass: (body) => endpoint.json({ method, path: "/expiry/passes", body }),
    approveBrake: (digest) => endpoint.done({ method, path: "/brake/approvals", body: { digest } }),
    activity: (query) => endpoint.json({ path: "/activity", query }),
  };
}
