import { publicAddress } from "@/lib/controllers/branches/addresses";
import type { Receiver } from "@/lib/controllers/manager";
import { readBytes } from "./input";

/** The project that a request is a delivery for, if it is one. */
export function webhookProject(method: string, path: string): string | undefined {
  return method === "POST" ? /^\/api\/v1\/webhooks\/([a-z0-9-]+)$/.exec(path)?.[1] : undefined;
}

/** A proxy in front of the server passes on the name in OFFSHOOT_URL, with or without its port. */
export function isPublicDelivery(method: string, path: string, host: string = ""): boolean {
  const address = webhookProject(method, path) && publicAddress();
  return Boolean(address && host.toLowerCase().replace(/:\d{1,5}$/, "") === new URL(address).hostname);
}

export async function answerDelivery(receive: Receiver, project: string, request: Request): Promise<Response> {
  const receipt = await receive(project, request.headers, await readBytes(request));
  return Response.json(receipt, { headers: { "cache-control": "no-store" } });
}
