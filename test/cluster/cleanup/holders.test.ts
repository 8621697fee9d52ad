import { describe, test } from "vitest";
import { TestEnvironment } from "@/test/support/environment";
import { eventually, uniqueName } from "@/test/support/kubectl";
import { claim, configMap, object, service } from "@/test/support/objects";
import { ended, marked, openSite, reviewed } from "./site";

const reviews = (namespace: string) => [{ namespace, groupBy: "app", match: "review-*" }];
const release = ["--type=merge", "-p", '{"metadata":{"finalizers":null}}'];
type Site = Awaited<ReturnType<typeof openSite>>;

const tearDown = (site: Site, name: string) => site.offshoot.run({ type: "teardown", name }, { wait: "applied" });
const details = async (site: Site) => (await site.offshoot.queue({})).items.map(({ reasons }) => reasons[0]?.detail);

describe.concurrent("the queue", () => {
  test("names the pod that mounts a claim, whoever made the environment", async (context) => {
    const site = await openSite(context, reviews);
    const app = await site.launch([claim("ours")]);
    const volumes = ["ours", "theirs"].map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
    const spec = { volumes, containers: [{ name: "shell", image: "busybox:1.36" }] };
    await site.plant(marked(claim("theirs"), { app: "review-a" }), object("v1", "Pod", "debug", { spec }));
    await site.kubectl("wait", "pod/debug", "--for=condition=PodScheduled", "--timeout=90s");
    for (const name of [app.name, `review-a.${site.namespace}`]) await tearDown(site, name);
    site.forward("15s");
    context
      .expect((await details(site)).sort())
      .toEqual(
        ["ours", "theirs"].map((name) =>
          context.expect.stringContaining(`PersistentVolumeClaim/${name} is still mounted by Pod/debug`),
        ),
      );
    await site.kubectl("delete", "pod/debug");
    await eventually(async () => context.expect(await details(site)).toEqual([]));
  });

  test("names the object that holds a namespace", async (context) => {
    const site = await openSite(context);
    const app = new TestEnvironment(site.context);
    await app.deploy([configMap("ours")]);
    await app.plant(configMap("backup", {}, { metadata: { finalizers: ["example.com/backup"] } }));
    await tearDown(site, app.name);
    await eventually(async () =>
      context.expect(await details(site)).toEqual(["ConfigMap/backup is held by the finalizer example.com/backup."]),
    );
    await app.kubectl("patch", "configmap/backup", ...release);
  });

  test("takes a load balancer's finalizer for progress, until five minutes have passed", async (context) => {
    const { expect } = context;
    const site = await openSite(context);
    const app = await site.launch([service("web")]);
    const finalizers = ["service.k8s.aws/resources"];
    await site.kubectl("patch", "service/web", "--type=merge", "-p", JSON.stringify({ metadata: { finalizers } }));
    const steps: string[] = [];
    const result = site.offshoot.run(
      { type: "teardown", name: app.name },
      { wait: "ready", onProgress: (event) => event.type === "step" && steps.push(event.step.detail) },
    );
    await eventually(() => expect(steps).toContain("Waiting for the load balancer of Service/web to go"));
    expect(await details(site)).toEqual([]);
    site.forward("5m");
    expect(await details(site)).toEqual(["Service/web is held by the finalizer service.k8s.aws/resources."]);
    await site.kubectl("patch", "service/web", ...release);
    expect((await result).status).toBe("deleted");
  });

  test("says what one rule's exclude hides from another", async (context) => {
    const label = uniqueName();
    const site = await openSite(context, (namespace) => [
      ...reviews(namespace),
      { namespace, groupBy: "app", match: "qa-*", exclude: ["*-keep", "cache"] },
      { namespaceSelector: label, exclude: ["*"] },
      { namespaceSelector: label },
    ]);
    await site.plant(...["review-keep", "review-a", "cache"].map((app) => marked(configMap(app), { app })));
    await site.plantNamespace(label, { [label]: "yes" });
    context
      .expect((await site.offshoot.queue({})).warnings.map(({ message }) => message))
      .toEqual([
        "The `exclude` of `discover` rule 2 hides review-keep, which another rule matches.",
        `The \`exclude\` of \`discover\` rule 3 hides ${label}, which another rule matches.`,
      ]);
  });

  test("gives a bulk teardown its reason, unless one was typed", async (context) => {
    const site = await openSite(context, reviews);
    await site.plant(...["review-a", "review-b"].map((app) => marked(configMap(app), { app })));
    const [app, a, b] = [await site.launch(), `review-a.${site.namespace}`, `review-b.${site.namespace}`];
    site.forward("20d1h");
    const { offshoot } = site;
    await ended(offshoot, await offshoot.startBulk(await reviewed(offshoot, "teardown", [app.name, a])));
    await ended(
      offshoot,
      await offshoot.startBulk({ ...(await reviewed(offshoot, "teardown", [b])), reason: "Audit" }),
    );
    const { items } = await offshoot.activity({ action: "teardown" });
    context.expect(Object.fromEntries(items.map(({ environment, reason }) => [environment, reason]))).toEqual({
      [app.name]: "Not deployed for 20 days",
      [a]: "Not deployed for 20 days",
      [b]: "Audit",
    });
  });
});
