import { once } from "node:events";
import { get, type IncomingMessage, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";

/** An Ingress with this annotation is served only to whom the gate admits. */
export const GATE_ANNOTATION = "sandbox.offshoot.dev/gate";

/** Asks the gate as Traefik does. Unless that admits the request, its answer is passed on. */
export async function askGate(gate: URL, request: IncomingMessage, response: ServerResponse): Promise<boolean> {
  const headers = {
    ...request.headers,
    host: gate.host,
    "content-length": 0,
    "x-forwarded-proto": "http",
    "x-forwarded-host": request.headers.host,
    "x-forwarded-uri": request.url,
    "x-forwarded-method": request.method,
  };
  const [answer] = (await once(get(gate, { headers, agent: false }), "response")) as [IncomingMessage];
  const { statusCode = 500 } = answer;
  if (statusCode === 200) answer.resume();
  else await pipeline(answer, response.writeHead(statusCode, answer.headers));
  return statusCode === 200;
}
