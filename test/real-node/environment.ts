import { execFile } from "node:child_process";
import { join } from "node:path";
import type { TestContext } from "vitest";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { Result } from "@/lib/model/request";
import { kubectl, uniqueName } from "@/test/support/kubectl";

const cli = join(import.meta.dirname, "../../dist/cli.js");

export const BUSYBOX = "sandbox.local/busybox:1";

/** Makes every tag of a repository in the node's registry an image that runs. */
export async function push(repository: string): Promise<void> {
  await fetch(`http://127.0.0.1:5000/pushed/${repository}`, { method: "PUT" });
}

const textOf = (manifests: string | object[]) =>
  typeof manifests === "string" ? manifests : manifests.map((one) => JSON.stringify(one)).join("\n---\n");

/** One environment, driven through the built command line, and torn down when the test ends. */
export function environment({ onTestFinished }: TestContext, kubeconfig = process.env.KUBECONFIG!) {
  const name = uniqueName();
  const offshoot = <T>(args: string[], input = "") =>
    new Promise<T & { exitCode: number }>((resolve, reject) => {
      const env = { ...process.env, KUBECONFIG: kubeconfig };
      const child = execFile(process.execPath, [cli, ...args, "-o", "json"], { env }, (error, stdout, stderr) =>
        stdout ? resolve({ ...JSON.parse(stdout), exitCode: error?.code ?? 0 }) : reject(new Error(stderr)),
      );
      child.stdin!.end(input);
    });
  const inNamespace = (args: string[], input?: string) =>
    kubectl(["--kubeconfig", kubeconfig, "-n", name, ...args], input);
  onTestFinished(
    async () => void (await inNamespace(["delete", "namespace", name, "--wait=false", "--ignore-not-found"])),
  );
  return {
    name,
    deploy: (manifests: string | object[], ...flags: string[]) =>
      offshoot<Result>(["deploy", name, "-f", "-", "--timeout", "8m", ...flags], textOf(manifests)),
    status: () => offshoot<EnvironmentDetail>(["status", name]),
    kubectl: (...args: string[]) => inNamespace(args),
    /** Makes objects as somebody else would. */
    plant: (...objects: object[]) => inNamespace(["apply", "-f", "-"], textOf(objects)),
    get: async (what: string) => JSON.parse(await inNamespace(["get", what, "-o", "json"])),
  };
}

export const object = (apiVersion: string, kind: string, name: string, body: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...body,
});

const server = {
  command: ["sh", "-c", "httpd -f -p 8080"],
  readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
};

const podSpec = (name: string, container: object, rest: object) => ({
  terminationGracePeriodSeconds: 1,
  containers: [{ name, image: BUSYBOX, ...container }],
  ...rest,
});

export function workload(kind: string, name: string, container: object = {}, pod: object = {}, annotations = {}) {
  const template = {
    metadata: { labels: { app: name }, annotations },
    spec: podSpec(name, { ...server, ...container }, pod),
  };
  return object("apps/v1", kind, name, { spec: { selector: { matchLabels: { app: name } }, template } });
}

export function job(name: string, container: object, annotations = {}) {
  const template = { metadata: { annotations }, spec: podSpec(name, container, { restartPolicy: "Never" }) };
  return object("batch/v1", "Job", name, { spec: { backoffLimit: 0, template } });
}
