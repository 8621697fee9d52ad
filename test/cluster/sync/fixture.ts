import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { DeployRequest } from "@/lib/model/request";
import type { Offshoot } from "@/lib/model/service";
import { environmentName } from "@/lib/sources/names";
import { forgeSecrets, LocalForge } from "@/test/support/forge/local-forge";
import type { ForgeEvent } from "@/test/support/forge/state";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { startServer, type TestServer } from "@/test/support/server";

export const PUBLIC_URL = "https://offshoot.example.com";

export const settings = (greeting: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "\${ENVIRONMENT}"}\ndata: {greeting: "${greeting}", dataset: "\${DATASET}", key: "\${KEY}"}\n`;

export const workload = (image: string, more = "") => `
apiVersion: apps/v1
kind: Deployment
metadata: {name: "\${ENVIRONMENT}"}
spec:
  selector: {matchLabels: {app: "\${ENVIRONMENT}"}}
  template:
    metadata: {labels: {app: "\${ENVIRONMENT}"}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: web, image: "${image}", ${more}}]
`;

/** One project, with a forge and a repository of its own. */
class Shop {
  forge!: LocalForge;
  readonly project = uniqueName("shop");

  constructor(private readonly site: Site) {}

  get offshoot() {
    return this.site.offshoot;
  }

  nameOf(branch: string) {
    return environmentName({ name: this.project }, branch);
  }

  deploy(request: DeployRequest) {
    return this.offshoot.run({ type: "deploy", request: { project: this.project, ...request } }, { wait: "applied" });
  }

  async items() {
    return (await this.offshoot.inbox()).items.filter(({ project }) => project === this.project);
  }

  async pending() {
    return (await this.offshoot.inbox()).pending.filter(({ project }) => project === this.project);
  }

  async trouble() {
    const { trouble } = (await this.offshoot.inbox()).forges.find(({ project }) => project === this.project)!;
    return trouble.map(({ message }) => message).join(" ");
  }

  /** Gives the delivery's item once Offshoot has dealt with it. */
  async deliver(event: ForgeEvent, options?: { id: string }) {
    const response = await this.forge.deliver(event, options);
    expect(response.status).toBe(200);
    const { id } = await response.json();
    return eventually(async () => {
      const item = (await this.items()).find((each) => each.id === id)!;
      expect(item.outcome).not.toBe("received");
      return item;
    });
  }

  becomes(name: string, expected: Partial<Record<keyof EnvironmentDetail, unknown>>) {
    return eventually(async () => {
      const found = await this.offshoot.status(name);
      expect(found).toMatchObject(expected);
      return found;
    });
  }

  /** Waits until the forge has one comment, which holds this. */
  commentSays(text: string) {
    return eventually(() => {
      expect(this.forge.comments.map(({ body }) => body)).toEqual([expect.stringContaining(text)]);
      return this.forge.comments[0]!;
    });
  }

  async data(name: string) {
    return JSON.parse(await kubectl(["get", "configmap", name, "-n", this.site.namespace, "-o", "jsonpath={.data}"]));
  }
}

/** Servers that a file's tests share. Environments share a namespace, because deleting one takes seconds. */
export class Site {
  readonly namespace = uniqueName("sync");
  servers: TestServer[] = [];
  offshoot!: Offshoot;
  private readonly control = uniqueName("control");
  private readonly config = join(mkdtempSync(join(tmpdir(), "offshoot-sync-")), "offshoot.yaml");
  readonly cache = join(this.config, "..", "cache");
  private readonly shops: { shop: Shop; open(): Promise<object> }[] = [];

  constructor(private readonly count = 1) {
    beforeAll(async () => {
      await kubectl(["create", "namespace", this.namespace]);
      const projects = await Promise.all(this.shops.map(async ({ shop, open }) => [shop.project, await open()]));
      writeFileSync(this.config, JSON.stringify({ projects: Object.fromEntries(projects) }));
      await this.start();
    });
    afterAll(async () => {
      await this.stop();
      for (const { shop } of this.shops) shop.forge.close();
      rmSync(join(this.config, ".."), { recursive: true });
      await kubectl(["delete", "namespace", this.namespace, this.control, "--wait=false", "--ignore-not-found"]);
    });
  }

  shop(
    type: "gitlab" | "github",
    forge: object,
    rest: object = {},
    files: Record<string, string> = { "app.yaml": settings("hello") },
  ) {
    const shop = new Shop(this);
    const open = async () => {
      shop.forge = await LocalForge.start(type, files);
      return shop.forge.project(forge, { namespace: this.namespace, ...rest });
    };
    this.shops.push({ shop, open });
    return shop;
  }

  async start() {
    const { cache } = this;
    const env = { ...forgeSecrets, OFFSHOOT_NAMESPACE: this.control, OFFSHOOT_URL: PUBLIC_URL, XDG_CACHE_HOME: cache };
    this.servers = await Promise.all(
      Array.from({ length: this.count }, () => startServer({ config: this.config, env })),
    );
    const { origin, token } = this.servers[0]!;
    this.offshoot = httpOffshoot({ baseUrl: origin, token });
    for (const { shop } of this.shops) shop.forge.webhook = `${origin}/api/v1/webhooks/${shop.project}`;
  }

  /** Restarts the servers with these keys in a project. `meanwhile` happens while they are down. */
  async reconfigure({ project }: Shop, keys: object, meanwhile?: () => void) {
    await this.stop();
    const config = JSON.parse(readFileSync(this.config, "utf8"));
    Object.assign(config.projects[project], keys);
    writeFileSync(this.config, JSON.stringify(config));
    meanwhile?.();
    await this.start();
  }

  deleteRecord(name: string) {
    return kubectl(["delete", "configmap", `offshoot-env-${name}`, "-n", this.control]);
  }

  async stop() {
    await Promise.all(this.servers.map((server) => server.stop()));
  }
}
