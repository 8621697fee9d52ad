import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import type { Problem } from "@/lib/model/problem";
import type { DeployOptions, DeployRequest } from "@/lib/model/request";
import { Projects } from "@/lib/config/projects";
import { TestEnvironment, testContext, type Source } from "@/test/support/environment";
import { kubectl } from "@/test/support/kubectl";

const direct = testContext();

/** The `allow` that the blockers' fixes ask for, read as a person would paste it. */
export function askedFor(blockers: Problem[]) {
  const allow: Record<string, string[]> = {};
  for (const { fix } of blockers) {
    const [, list, key] = /add (.+) to allow\.(\w+) of the project shop in offshoot\.yaml\.$/.exec(fix) ?? [];
    expect(key, fix).toBeDefined();
    allow[key!] = [...new Set([...(allow[key!] ?? []), ...parse(`[${list!.replace(" and ", ", ")}]`)])];
  }
  return allow;
}

/** An environment of the project `shop`, deployed as a server deploys it. */
export class Served extends TestEnvironment {
  readonly folder = mkdtempSync(join(tmpdir(), "offshoot-confined-"));
  readonly source = join(this.folder, "shop");
  private project: object = { source: { directory: "shop" }, url: "https://${ENVIRONMENT}.review.example.com" };

  private top: object = {};

  /** Edits the project in offshoot.yaml, and the keys at its top. */
  async configure(keys: object = {}, top: object = {}) {
    this.top = { ...this.top, ...top };
    mkdirSync(this.source, { recursive: true });
    this.project = { ...this.project, ...keys };
    const file = join(this.folder, "offshoot.yaml");
    writeFileSync(file, JSON.stringify({ ...this.top, projects: { shop: this.project } }));
    this.context = { ...direct, served: true, projects: await Projects.load(file) };
    return this;
  }

  override async share(namespace?: string) {
    await super.share(namespace);
    return this.configure({ namespace: this.namespace });
  }

  override request(source: Source, options?: DeployOptions, rest?: DeployRequest): DeployRequest {
    return super.request(source, options, { project: "shop", branch: "main", ...rest });
  }

  /** Refused with the file and line, and deployed once `allow` has just what the refusal asked for. */
  async needs(allow: object, source: Source, options?: DeployOptions, rest?: DeployRequest) {
    const { code, problems = [] } = await this.refusal(source, options, rest);
    expect(code).toBe("blocked");
    expect(askedFor(problems)).toEqual(allow);
    for (const found of problems) expect(found).toMatchObject({ file: "app.yaml", line: expect.any(Number) });
    await this.configure({ allow });
    return this.deploy(source, options, rest);
  }
}

export const confined = test.extend<{ app: Served }>({
  app: async ({ task: _task }, use) => {
    const app = await new Served().configure();
    await use(app);
    if (await app.context.store.read(app.name)) await app.teardown("applied");
    if (app.namespace !== app.name) await kubectl(["delete", "namespace", app.namespace, "--wait=false"]);
    rmSync(app.folder, { recursive: true });
  },
});
