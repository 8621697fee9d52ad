import { rmSync, mkdirSync, writeFileSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { DeployOptions, DeployRequest } from "@/lib/model/request";
import { chartText } from "@/test/support/charts";
import { actionsOf, scenario, type TestEnvironment } from "@/test/support/environment";

export const commit = (letter: string) => ({ commit: letter.repeat(40) });

/** The objects that a deploy did anything to. */
export const changed = (result: Parameters<typeof actionsOf>[0]) =>
  Object.fromEntries(Object.entries(actionsOf(result)).filter(([, action]) => action !== "unchanged"));

/** A chart on disk, and the environment that it is deployed to. */
export class ChartApp {
  constructor(
    readonly app: TestEnvironment,
    readonly folder: string,
  ) {}

  /** A template is text, or an object in whose strings `{{ }}` may stand, with backticks for quotes. */
  write(templates: Record<string, string | object>, values: object = {}) {
    const files = Object.entries(templates).map(([name, template]) => [
      `templates/${name}`,
      typeof template === "string" ? template : JSON.stringify(template),
    ]);
    rmSync(this.folder, { recursive: true, force: true });
    for (const [path, text] of [["Chart.yaml", chartText("app")], ["values.yaml", JSON.stringify(values)], ...files]) {
      mkdirSync(dirname(join(this.folder, path!)), { recursive: true });
      writeFileSync(join(this.folder, path!), text!);
    }
    return this;
  }

  private request(set: string[], rest: DeployRequest = {}): [[], DeployOptions, DeployRequest] {
    const { options, ...others } = rest;
    return [[], { ...options, helm: { set } }, { files: undefined, paths: [this.folder], ...others }];
  }

  plan(set: string[] = [], rest?: DeployRequest) {
    return this.app.plan(...this.request(set, rest));
  }

  /** Previews first, so each deploy also shows that its preview holds. */
  async deploy(set: string[] = [], rest?: DeployRequest) {
    const { digest } = await this.plan(set, rest);
    return this.app.deploy(...this.request(set, { ...rest, digest }));
  }

  /** A ConfigMap's data, or a Secret's as text. */
  async data(label: string): Promise<Record<string, string>> {
    const { kind, data } = await this.app.get(label);
    if (kind !== "Secret") return data;
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value as string)]));
  }
}

export const charted = scenario.extend<{ chart: ChartApp }>({
  chart: async ({ app }, use) => {
    const folder = mkdtempSync(join(tmpdir(), "offshoot-chart-"));
    await use(new ChartApp(app, folder));
    rmSync(folder, { recursive: true });
  },
});
