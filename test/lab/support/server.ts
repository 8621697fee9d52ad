import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFailed, onTestFinished } from "vitest";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { startServer } from "@/test/support/server";
import { folder } from "@/test/unit/projects/fixtures";
import { LAB } from "./lab";
import { createPullSecret } from "./registry";

/** Each worker has its own ports, below those that the kernel gives to outgoing connections. */
let lastPort = 20_000 + 500 * Number(process.env.VITEST_POOL_ID);

/** Has Traefik pass a host to a port of loopback. */
export function route(name: string, host: string, port: number): void {
  const http = {
    routers: { [name]: { rule: `Host(\`${host}\`)`, service: name } },
    services: { [name]: { loadBalancer: { servers: [{ url: `http://127.0.0.1:${port}` }] } } },
  };
  writeFileSync(join(LAB, "traefik", `${name}.yml`), JSON.stringify({ http }));
}

/** A project on a repository of the lab's, with its token in FORGE_TOKEN. Its environments get an address. */
export const projectOn = ({ url }: { url: string }, settings: object = {}) => ({
  source: { git: url, tokenEnv: "FORGE_TOKEN" },
  url: "https://${ENVIRONMENT}.review.lab.test",
  copy: ["secret/registry"],
  ...settings,
});

/**
 * Starts the built server at `https://NAME.lab.test`, behind Traefik, until the test ends. NAME is also its control
 * namespace, which has the pull Secret.
 */
export async function serveInLab(config: object, env: Record<string, string> = {}, name = uniqueName("offshoot")) {
  const [host, port] = [`${name}.lab.test`, ++lastPort];
  route(name, host, port);
  await kubectl(["create", "namespace", name]);
  await createPullSecret(name);
  const file = join(folder({ "offshoot.yaml": JSON.stringify(config) }), "offshoot.yaml");
  const own = { OFFSHOOT_NAMESPACE: name, OFFSHOOT_URL: `https://${host}`, OFFSHOOT_PROXIES: "1" };
  const server = await startServer({ config: file, port, env: { ...own, ...env } });
  onTestFinished(async () => void (await server.stop()));
  onTestFailed(() => console.error(server.output.stderr.slice(-6000)));
  await eventually(async () => expect((await fetch(`${server.origin}/readyz`)).status).toBe(200));
  // Traefik answers with 404 until it has read the route.
  await eventually(async () => expect((await fetch(`${own.OFFSHOOT_URL}/readyz`)).status).not.toBe(404));
  return {
    ...server,
    /** Its address behind Traefik. Without `signIn` that serves only webhooks, and `origin` is on loopback. */
    url: own.OFFSHOOT_URL,
    /** The port on loopback, which Traefik passes requests to. */
    port,
    /** The path of its offshoot.yaml. */
    file,
    /** Calls a route with the admin token, and throws unless it succeeds. */
    async json(method: string, path: string, body?: object): Promise<any> {
      const response = await server.api(method, path, body);
      if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
      return response.json();
    },
  };
}

/** Waits until the page at an address says `text`. */
export const shows = (url: string, text: string) =>
  eventually(async () => expect(await (await fetch(url)).text()).toBe(text));
