import { test } from "vitest";
import { contextFor, type Context, type Installation } from "@/lib/operations/context";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { run } from "@/lib/operations/begin";
import { connect } from "@/lib/kube/cluster";
import type { OffshootError } from "@/lib/model/error";
import type { Plan } from "@/lib/model/plan";
import type { DeployOptions, DeployRequest, Wait } from "@/lib/model/request";
import { Projects } from "@/lib/config/projects";
import { Store } from "@/lib/store/store";
import { kubectl, uniqueName } from "./kubectl";

/** A list of objects, or YAML. */
export type Source = object[] | string;

const control = uniqueName("control");
const noProjects = await Projects.load();

export function testContext(overrides: Partial<Installation> = {}, signal = new AbortController().signal): Context {
  const cluster = overrides.cluster ?? connect();
  const installation = {
    cluster,
    store: new Store(cluster, control),
    projects: noProjects,
    clock: Date,
    served: false,
  };
  return contextFor({ ...installation, ...overrides }, { name: "tester" }, signal);
}

const shared = testContext();
const documents = (objects: object[]) => objects.map((item) => JSON.stringify(item, null, 1)).join("\n---\n");

/** `{ "Service/web": "update" }` */
export const actionsOf = (plan: Pick<Plan, "changes">) =>
  Object.fromEntries(plan.changes.map(({ kind, name, action }) => [`${kind}/${name}`, action]));

export const changeOf = (plan: Pick<Plan, "changes">, label: string) =>
  plan.changes.find(({ kind, name }) => `${kind}/${name}` === label)!;

/** One environment, deployed through the engine and read back with kubectl. */
export class TestEnvironment {
  name = uniqueName();
  namespace = this.name;

  constructor(public context: Context = shared) {}

  /** Makes it a tenant of a namespace that exists already. */
  async share(namespace?: string) {
    this.namespace = namespace ?? `${this.name}-shared`;
    if (!namespace) await kubectl(["create", "namespace", this.namespace]);
    return this;
  }

  request(source: Source, options?: DeployOptions, rest: DeployRequest = {}): DeployRequest {
    const files = [{ path: "app.yaml", text: typeof source === "string" ? source : documents(source) }];
    return {
      name: this.name,
      namespace: this.namespace === this.name ? undefined : this.namespace,
      files,
      options,
      ...rest,
    };
  }

  plan(source: Source, options?: DeployOptions, rest?: DeployRequest) {
    return planDeploy(this.context, this.request(source, options, rest));
  }

  /** Gives the result also when the deploy failed. */
  attempt(source: Source, options?: DeployOptions, rest?: DeployRequest, wait: Wait = "applied") {
    return run(this.context, { type: "deploy", request: this.request(source, options, rest) }, wait);
  }

  async deploy(source: Source, options?: DeployOptions, rest?: DeployRequest, wait?: Wait) {
    const result = await this.attempt(source, options, rest, wait);
    if (result.operation.outcome === "failed") throw new Error(JSON.stringify(result.problems, null, 2));
    return result;
  }

  refusal(source: Source, options?: DeployOptions, rest?: DeployRequest): Promise<OffshootError> {
    return this.attempt(source, options, rest).then(
      (result) => Promise.reject(new Error(`It was not refused: ${JSON.stringify(result.changes)}`)),
      (error) => error,
    );
  }

  teardown(wait: Wait = "ready", timeout?: string) {
    return run(this.context, { type: "teardown", name: this.name, request: { timeout } }, wait);
  }

  async record() {
    return (await this.context.store.read(this.name))!;
  }

  kubectl(...args: string[]) {
    return kubectl(["-n", this.namespace, ...args]);
  }

  /** Creates objects as somebody else would. */
  plant(...objects: object[]) {
    return kubectl(["-n", this.namespace, "apply", "-f", "-"], documents(objects));
  }

  /** The live object, or undefined if it is gone or going. */
  async get(label: string): Promise<any> {
    const found = JSON.parse((await this.kubectl("get", label, "--ignore-not-found", "-o", "json")) || "null");
    return found && !found.metadata.deletionTimestamp ? found : undefined;
  }
}

/** A test with an environment of its own, which is torn down afterwards. */
export const scenario = test.extend<{ app: TestEnvironment }>({
  app: async ({ task: _task }, use) => {
    const app = new TestEnvironment();
    await use(app);
    if (await app.context.store.read(app.name)) await app.teardown("applied");
  },
});
