import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { object, workload } from "@/test/real-node/environment";
import { kubectl } from "@/test/support/kubectl";
import { folder } from "@/test/unit/projects/fixtures";
import { DOCKER_CONFIG, REGISTRY } from "./lab";

const run = promisify(execFile);

/** Pushes an image whose page says `text`, and gives its digest. */
export async function pushImage(repository: string, tag: string, text: string): Promise<string> {
  const root = folder({ "www/index.html": text });
  const layer = join(root, "layer.tar");
  await run("tar", ["-C", root, "-cf", layer, "www"]);
  const [base, image] = [`${REGISTRY}/base/busybox:1`, `${REGISTRY}/${repository}:${tag}`];
  const { stdout } = await run("crane", ["append", "-b", base, "-f", layer, "-t", image]);
  return stdout.trim().split("@")[1]!;
}

/** Makes the Secret `registry`, which `site` pulls with. */
export async function createPullSecret(namespace: string): Promise<void> {
  const login = ["--type=kubernetes.io/dockerconfigjson", `--from-file=.dockerconfigjson=${DOCKER_CONFIG}/config.json`];
  await kubectl(["-n", namespace, "create", "secret", "generic", "registry", ...login]);
}

/** The files of a web server on such an image, with its Service and Ingress. */
export function site(repository: string, tag: string, container: object = {}) {
  const web = {
    image: `${REGISTRY}/${repository}:${tag}`,
    command: ["httpd", "-f", "-p", "8080", "-h", "/www"],
    ...container,
  };
  const backend = { service: { name: "web", port: { number: 80 } } };
  const rule = { host: "${HOST}", http: { paths: [{ path: "/", pathType: "Prefix", backend }] } };
  return {
    "web.json": workload("Deployment", "web", web, { imagePullSecrets: [{ name: "registry" }] }),
    "service.json": object("v1", "Service", "web", {
      spec: { selector: { app: "web" }, ports: [{ port: 80, targetPort: 8080 }] },
    }),
    "ingress.json": object("networking.k8s.io/v1", "Ingress", "web", { spec: { rules: [rule] } }),
  };
}
