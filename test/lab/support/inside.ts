import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { within } from "@/lib/model/waiting";
import { BUSYBOX, object, workload } from "@/test/real-node/environment";
import { cli } from "@/test/support/demo";
import { eventually, uniqueName } from "@/test/support/kubectl";
import { folder } from "@/test/unit/projects/fixtures";
import { serveInLab } from "./server";

const serve =
  "mkdir /www; echo -n $PAGE >/www/index.html; head -c 30000000 /dev/urandom >/www/big; httpd -f -p 8080 -h /www";
const web = {
  name: "web",
  image: BUSYBOX,
  command: ["sh", "-c", serve],
  env: [{ name: "PAGE", value: "${PAGE}" }],
  ports: [{ name: "site", containerPort: 8080 }],
  readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
};
/** To the runtime, an image without a shell is one whose PATH has none. */
const bare = { name: "bare", image: BUSYBOX, command: ["/bin/sleep", "9999"], env: [{ name: "PATH", value: "/none" }] };
const echo = { name: "echo", image: BUSYBOX, command: ["nc", "-ll", "-p", "7000", "-e", "cat"] };

/** A server with one environment, whose page says "one" until it is deployed with another PAGE. */
export async function insideSite() {
  const deployment = workload("Deployment", "web", {}, { containers: [web, bare, echo] }) as any;
  deployment.spec.strategy = { type: "Recreate" };
  const ports = [{ name: "http", port: 80, targetPort: "site" }];
  const directory = folder({
    "web.json": JSON.stringify(deployment),
    "service.json": JSON.stringify(object("v1", "Service", "web", { spec: { selector: { app: "web" }, ports } })),
  });
  const config = { projects: { shop: { source: { directory }, parameters: { PAGE: { default: "one" } } } } };
  const server = await serveInLab(config);
  const name = uniqueName("shop");
  async function deploy(PAGE = "one") {
    const request = { name, project: "shop", branch: "main", parameters: { PAGE } };
    expect((await server.json("POST", "/deploys?wait=ready", request)).status).toBe("ready");
  }
  await deploy();
  const through = (token = server.token) => ({ OFFSHOOT_SERVER: server.origin, OFFSHOOT_TOKEN: token });
  return { server, name, config, deploy, through, direct: { OFFSHOOT_NAMESPACE: server.namespace } };
}

/** Starts the built command line. Its standard output is read only by `ended` and `prints`. */
export function startCli(env: Record<string, string>, args: string[]) {
  const child = spawn(process.execPath, [cli, ...args], { env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.on("error", () => undefined);
  const closed = once(child, "close");
  const chunks: Buffer[] = [];
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr += chunk));
  const read = () => child.stdout.listenerCount("data") || child.stdout.on("data", (chunk) => chunks.push(chunk));
  return {
    child,
    stderr: () => stderr,
    prints: (pattern: RegExp) =>
      eventually(() => {
        read();
        const text = Buffer.concat(chunks).toString();
        expect(text, stderr).toMatch(pattern);
        return text;
      }, 30_000),
    async ended(input?: Buffer | string) {
      read();
      if (input !== undefined) child.stdin.end(input);
      const [code] = (await within(60_000, closed)) ?? expect.fail(`It has not ended: ${args.join(" ")}\n${stderr}`);
      const bytes = Buffer.concat(chunks);
      return { code, stderr, bytes, stdout: bytes.subarray(0, 10_000).toString() };
    },
  };
}
