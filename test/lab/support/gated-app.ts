import { object, workload } from "@/test/real-node/environment";
import { ingressFor } from "@/test/support/gate";

/** Answers one request with its method and target, allows any origin, and greets a WebSocket. busybox's httpd can do neither. */
const SERVE = String.raw`
read -r method target _ || exit
while read -r name value && [ -n "$value" ]; do
  value=$(echo "$value" | tr -d '\r')
  case $(echo "$name" | tr A-Z a-z) in origin:) origin=$value ;; sec-websocket-key:) key=$value ;; esac
done
if [ -n "$key" ]; then
  accept=$(printf %s258EAFA5-E914-47DA-95CA-C5AB0DC85B11 "$key" | sha1sum | cut -c1-40 | xxd -r -p | base64)
  printf 'HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n\201\005hello' "$accept"
  exec head -c 1 >/dev/null
fi
printf 'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/html\r\nAccess-Control-Allow-Origin: %s\r\n' "$origin"
printf 'Access-Control-Allow-Credentials: true\r\nAccess-Control-Allow-Methods: PUT\r\n\r\n<p>app %s %s</p>' "$method" "$target"
`;

/** The files of an app at the environment's host, which has its API under /v1 of a second one. */
export function gatedApp(command = ["nc", "-ll", "-p", "8080", "-e", "sh", "/app/serve"]) {
  const container = { command, volumeMounts: [{ name: "app", mountPath: "/app" }] };
  return {
    "serve.json": object("v1", "ConfigMap", "app", { data: { serve: SERVE } }),
    "web.json": workload("Deployment", "web", container, { volumes: [{ name: "app", configMap: { name: "app" } }] }),
    "service.json": object("v1", "Service", "web", {
      spec: { selector: { app: "web" }, ports: [{ port: 80, targetPort: 8080 }] },
    }),
    "ingress.json": ingressFor(["${HOST}", "/"], ["api-${HOST}", "/v1"]),
  };
}
