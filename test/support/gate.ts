import { request, type IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";

export const TRAEFIK_GATE = { ingressAnnotations: { "traefik.ingress.kubernetes.io/router.middlewares": "gate@file" } };

/** An Ingress that leads each host and path to the Service `web`. */
export const ingressFor = (...routes: [host: string, path: string][]) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  metadata: { name: "web" },
  spec: {
    rules: routes.map(([host, path]) => ({
      host,
      http: { paths: [{ path, pathType: "Prefix", backend: { service: { name: "web", port: { number: 80 } } } }] },
    })),
  },
});

/** The headers in which Traefik names the request that it asks about. */
export function forwardedHeaders(address: string, method = "GET") {
  const [, proto, host, uri] = /^(\w+):\/\/([^/]*)(.*)$/.exec(address)!;
  return {
    "x-forwarded-proto": proto!,
    "x-forwarded-host": host!,
    "x-forwarded-uri": uri || "/",
    "x-forwarded-method": method,
  };
}

/** Sends a path and headers exactly as they are given, which `fetch` does not. */
export function askRaw(origin: string, path: string, headers: Record<string, string>, method = "GET") {
  return new Promise<{ status: number; headers: IncomingHttpHeaders; body: string; cookie: string }>(
    (resolve, reject) => {
      request(origin, { path, method, headers }, async (answer) => {
        const cookie = answer.headers["set-cookie"]?.[0]?.split(";")[0] ?? "";
        resolve({ status: answer.statusCode!, headers: answer.headers, body: await text(answer), cookie });
      })
        .on("error", reject)
        .end();
    },
  );
}
