import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { connect } from "@/lib/kube/cluster";
import { reviewAll, stampsOf, type BulkAction, type BulkType } from "@/lib/model/bulk";
import { parseDuration } from "@/lib/model/duration";
import type { Offshoot } from "@/lib/model/service";
import { Projects } from "@/lib/config/projects";
import { directOffshoot } from "@/lib/service/offshoot";
import { Store } from "@/lib/store/store";
import { makeProject } from "@/test/cluster/server/fixture";
import { TestEnvironment, testContext } from "@/test/support/environment";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMap } from "@/test/support/objects";

export const marked = (target: any, labels: object, metadata: object = {}) => ({
  ...target,
  metadata: { ...target.metadata, labels, ...metadata },
});

/** An installation of its own, with the project `shop`, a namespace that old scripts share, and a clock to move. */
export async function openSite({ onTestFinished }: TestContext, discover: (namespace: string) => object[] = () => []) {
  const [namespace, control] = [uniqueName("scripts"), uniqueName("control")];
  const project = makeProject();
  const shop = { source: { git: "./shop" }, manifests: "deploy", namespace };
  writeFileSync(project.config, JSON.stringify({ projects: { shop }, discover: discover(namespace) }));
  await kubectl(["create", "namespace", namespace]);
  const made = [namespace, control];
  onTestFinished(async () => {
    project.remove();
    await kubectl(["delete", "namespace", ...made, "--wait=false", "--ignore-not-found"]);
  });

  let offset = 0;
  const clock = { now: () => Date.now() + offset };
  const cluster = connect();
  const projects = await Projects.load(project.config);
  const context = testContext({ cluster, store: new Store(cluster, control), projects, clock });
  const offshoot = directOffshoot(context, context.actor, context.signal);
  const inside = (...args: string[]) => kubectl(["-n", namespace, ...args]);
  const apply = (args: string[], items: object[]) =>
    kubectl(
      [...args, "apply", "--validate=false", "-f", "-"],
      JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    );
  return {
    namespace,
    control,
    context,
    offshoot,
    kubectl: inside,
    config: project.config,
    push: project.push,
    git: (...args: string[]) => execFileSync("git", args, { cwd: join(project.folder, "shop") }),
    forward: (duration: string) => void (offset += parseDuration(duration)),
    /** Creates objects in the shared namespace, as a script would. */
    plant: (...objects: object[]) => apply(["-n", namespace], objects),
    plantNamespace(name: string, labels: object, ...objects: any[]) {
      made.push(name);
      const home = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } };
      return apply([], [home, ...objects.map((each) => marked(each, {}, { namespace: name }))]);
    },
    /** A managed environment in the shared namespace, with a ConfigMap of its name. */
    async launch(more: object[] = [], request = {}, as = context) {
      const app = await new TestEnvironment(as).share(namespace);
      await app.deploy([configMap(app.name), ...more], {}, request);
      return app;
    },
    /** Such as "configmap/a", as kubectl finds them. */
    present: async (kinds: string) =>
      (await inside("get", kinds, "-o", "name"))
        .split("\n")
        .filter((line) => line && !line.endsWith("kube-root-ca.crt"))
        .map((line) => line.replace(/\..*?\//, "/"))
        .sort(),
    /** `{ name: ["expired"] }` */
    reasons: async () =>
      Object.fromEntries(
        (await offshoot.queue({})).items.map(({ name, reasons }) => [name, reasons.map(({ code }) => code)]),
      ),
  };
}

export async function reviewed(offshoot: Offshoot, type: BulkType, names: string[]) {
  const items = [];
  for await (const batch of reviewAll(offshoot, type, names)) items.push(...batch);
  return { type, items: stampsOf(items) };
}

export const ended = (offshoot: Offshoot, { id }: BulkAction) =>
  eventually(async () => {
    const action = await offshoot.bulkAction(id);
    if (action.endedAt === null) throw new Error(`It still runs: ${JSON.stringify(action.items)}`);
    return action;
  }, 150_000);

export const statesOf = ({ items }: BulkAction) => Object.fromEntries(items.map(({ name, state }) => [name, state]));
