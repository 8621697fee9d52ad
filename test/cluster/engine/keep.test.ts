import { describe } from "vitest";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { actionsOf, scenario } from "@/test/support/environment";
import { annotated, claim, configMap } from "@/test/support/objects";

const HELM = { "helm.sh/resource-policy": "keep" };
const argo = (options: string) => ({ "argocd.argoproj.io/sync-options": options });
const FLUX = { "kustomize.toolkit.fluxcd.io/prune": "disabled" };

const marked = [
  annotated(configMap("helm"), { "helm.sh/resource-policy": " Keep " }),
  annotated(configMap("flux-annotation"), FLUX),
  configMap("flux-label", {}, { metadata: { labels: FLUX } }),
  annotated(configMap("no-delete"), argo("Validate=false, Delete=false")),
  annotated(configMap("no-prune"), argo("Prune=false,Validate=false")),
  annotated(configMap("confirm-prune"), argo("Prune=confirm")),
  annotated(configMap("unmarked"), argo("PruneLast=true")),
];
const lasting = ["flux-annotation", "flux-label", "helm", "no-delete"];
const namesIn = (text: string) => text.match(/(?<=\/)(?!kube-root).+/g);

describe.concurrent("other tools' keep marks", () => {
  scenario("hold against a prune, and Argo CD's Prune options until the teardown", async ({ app, expect }) => {
    await app.share();
    await app.deploy([configMap("a"), ...marked]);
    await app.deploy([configMap("a")]);
    const present = async () => namesIn(await app.kubectl("get", "configmaps", "-o", "name"));
    expect(await present()).toEqual(["a", "confirm-prune", ...lasting, "no-prune"]);
    await app.teardown();
    expect(await present()).toEqual(lasting);
  });

  scenario("hold against a teardown when added by hand, also after drift is reset", async ({ app, expect }) => {
    await app.share();
    await app.deploy([configMap("a")]);
    await app.kubectl("annotate", "configmap/a", "helm.sh/resource-policy=keep");
    await app.deploy([configMap("a")], { resetDrift: true });
    expect(actionsOf(await app.teardown())).toEqual({ "ConfigMap/a": "keep" });
    expect(await app.get("configmap/a")).toBeDefined();
  });

  scenario("hold against a replacement and a reset", async ({ app, expect }) => {
    await app.share();
    const fixed = (key: string) => annotated(configMap("fixed", { key }, { immutable: true }), HELM);
    await app.deploy([fixed("old"), annotated(claim("kept"), argo("Prune=false")), claim("scratch")]);
    const { problems } = await app.refusal([fixed("new")], { replace: true });
    expect(problems).toMatchObject([{ code: "cannot-replace", message: expect.stringContaining("resource-policy") }]);
    const { changes, warnings } = await planDeploy(app.context, { name: app.name, options: { reset: true } });
    expect(changes.filter(({ losesData }) => losesData)).toMatchObject([{ name: "scratch" }]);
    expect(warnings).toMatchObject([{ code: "data-stays", object: "PersistentVolumeClaim/kept" }]);
  });
});
