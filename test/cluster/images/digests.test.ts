import { describe } from "vitest";
import { run } from "@/lib/operations/begin";
import { drift } from "@/lib/queries/drift";
import { job, listen, marked } from "@/test/cluster/charts/hook-objects";
import { confined } from "@/test/cluster/confinement/served";
import { actionsOf, changeOf, scenario } from "@/test/support/environment";
import { kubectl } from "@/test/support/kubectl";
import { configMap, object } from "@/test/support/objects";
import { hasRegistry, pullSecret, startListener } from "@/test/support/registry";
import { again, imageOf, signedIn, useRegistry, web } from "./shop";

const shop = useRegistry("token");
const at = (commit: string) => ({ branch: "main", commit });
const codes = ({ warnings }: { warnings: { code: string }[] }) => warnings.map(({ code }) => code);
const redeploy = { options: { redeploy: true } };

describe.skipIf(!hasRegistry).concurrent("a moving tag", () => {
  scenario("runs by digest, restarts only for a new image, and is rolled back", async ({ app, expect }) => {
    const { login, tagged, push, registry } = shop(app);
    const api = shop({ name: `${app.name}/api` });
    const [one, apiImage] = [await push("main"), await api.push("main")];
    const objects = [login, web(tagged("main")), web(api.tagged("main"), "api"), web(one, "fixed")];
    expect((await app.deploy(objects, {}, at("a"))).warnings).toEqual([]);
    expect([await imageOf(app), await imageOf(app, "deployment/api")]).toEqual([one, apiImage]);
    expect((await app.deploy(objects, {}, at("b"))).summary).toEqual([]);
    expect((await again(app, redeploy)).summary).toEqual([]);

    const before = await app.plan(objects, {}, at("b"));
    const two = await push("main");
    expect(await app.refusal(objects, {}, { ...at("b"), digest: before.digest })).toMatchObject({ code: "stale-plan" });
    const redeployed = await again(app, redeploy);
    expect(redeployed.summary).toEqual(["Only the image of web has changed.", "Restarts web."]);
    expect(changeOf(redeployed, "Deployment/web").fields).toMatchObject([{ before: one, after: two }]);
    expect([await imageOf(app), await imageOf(app, "deployment/fixed")]).toEqual([two, one]);

    expect((await again(app, { rollback: true })).warnings).toEqual([]);
    expect(await imageOf(app)).toBe(one);
    await registry.remove(app.name, two.split("@")[1]!);
    await expect(again(app, { rollback: true })).rejects.toMatchObject({ problems: [{ code: "image-gone" }] });
  });

  scenario("keeps its image through drift, sleep and a reset", async ({ app, expect }) => {
    const { login, tagged, push } = shop(app);
    const one = await push("main");
    await app.deploy([login, web(tagged("main"))], {}, at("a"));
    await push("main");
    expect((await drift(app.context, app.name)).items).toEqual([]);
    await app.kubectl("set", "image", "deployment/web", "app=other:1");
    expect((await drift(app.context, app.name)).items).toMatchObject([{ expected: one, actual: "other:1" }]);
    expect((await again(app, { options: { reset: true } })).problems).toEqual([]);
    await run(app.context, { type: "sleep", name: app.name }, "applied");
    await run(app.context, { type: "wake", name: app.name }, "applied");
    expect(await imageOf(app)).toBe(one);
  });

  scenario("runs a hook again for a new image, and not for a commit alone", async ({ app, expect }) => {
    const { login, tagged, push } = shop(app);
    await push("main");
    const migrate = job("migrate", marked("pre-install,pre-upgrade"), {}, { image: tagged("main") });
    Object.assign(migrate.spec.template.spec, signedIn);
    const hooks = listen(app);
    await app.deploy([login, migrate], {}, at("a"));
    await app.deploy([login, migrate], {}, at("b"));
    expect(hooks()).toEqual(["migrate"]);
    const two = await push("main");
    await app.deploy([login, migrate], {}, at("b"));
    expect([hooks(), await imageOf(app, "job/migrate")]).toEqual([["migrate"], two]);
  });

  scenario("that was deployed by tag gets its digest with a redeploy, and not before", async ({ app, expect }) => {
    const { login, tagged, push } = shop(app);
    const objects = [login, web(tagged("main"))];
    expect(codes(await app.deploy(objects, {}, at("a")))).toEqual(["image-not-pushed"]);
    const [record, { store }] = [await app.record(), app.context];
    await store.revisions.write(record.name, { ...(await store.revisions.read(record))!, digests: undefined });
    const one = await push("main");
    for (const value of ["1", "2"]) {
      const deployed = await app.deploy([...objects, configMap("settings", { value })], {}, at("a"));
      expect(actionsOf(deployed)["Deployment/web"]).toBe("unchanged");
    }
    expect(changeOf(await app.plan(objects, {}, at("b")), "Deployment/web").fields).toContainEqual(
      expect.objectContaining({ after: one }),
    );
    await again(app, redeploy);
    expect(await imageOf(app)).toBe(one);
    expect(codes(await again(app, { rollback: true }))).toEqual(["rollback-moving-tag"]);
  });

  scenario("whose registry cannot be asked follows the commit, and says so", async ({ app, expect }) => {
    const { login, tagged, push, registry } = shop(app);
    const one = await push("main");
    const account = object("v1", "ServiceAccount", "runner", signedIn);
    const objects = [account, web(tagged("main"), "web", { serviceAccountName: "runner" })];
    const inPlainText = {
      ...login,
      data: undefined,
      stringData: { ".dockerconfigjson": atob(login.data[".dockerconfigjson"]) },
    };
    await app.deploy([inPlainText, ...objects], {}, at("a"));
    const refused = [pullSecret("login", [registry.host], btoa("ci:wrong")), ...objects];
    const same = await app.deploy(refused, {}, at("a"));
    expect([codes(same), await imageOf(app)]).toEqual([["image-unresolved"], one]);
    const { warnings } = await app.deploy(refused, {}, at("b"));
    expect(warnings).toMatchObject([{ message: expect.stringContaining("refuses the pull Secret's login") }]);
    expect((await app.get("deployment/web")).spec.template).toMatchObject({
      metadata: { annotations: { "offshoot.dev/commit": "b.0" } },
      spec: { containers: [{ image: tagged("main"), imagePullPolicy: "Always" }] },
    });
  });
});

describe.skipIf(!hasRegistry).concurrent("a server", () => {
  confined("asks no host that only a branch or a request names", async ({ app, expect, onTestFinished }) => {
    const own = await startListener((_, response) => response.writeHead(404).end());
    onTestFinished(own.stop);
    const objects = [pullSecret("login", [own.host]), web(`${own.host}/shop:main`), web("api", "api")];
    const options = { images: { api: `${own.host}/api:main` }, waitForImage: "15m" };
    await app.deploy(objects, options, at("a"));
    const { warnings } = await app.deploy(objects.slice(1), { ...options, prune: false }, at("b"));
    const unresolved = warnings.filter(({ code }) => code === "image-unresolved");
    expect(unresolved.map(({ fix }) => fix)).toEqual(Array(2).fill(expect.stringContaining(`oci://${own.host}`)));
    expect(own.requests).toEqual([]);
  });

  confined("asks the registry of a copied pull Secret, and its realm once that is allowed", async ({ app, expect }) => {
    const { login, tagged, push, registry } = shop(app);
    const one = await push("main");
    const source = { ...login, metadata: { name: app.name } };
    await kubectl(["-n", "default", "create", "-f", "-"], JSON.stringify(source));
    await app.configure({ copy: [`default/secret/${app.name}`] });
    const objects = [web(tagged("main"), "web", { imagePullSecrets: [source.metadata] })];
    const realm = `http://${registry.tokens!.host}`;
    expect((await app.plan(objects)).warnings).toMatchObject([{ fix: expect.stringContaining(`Add ${realm} to`) }]);
    expect(registry.tokens!.requests.filter(({ url }) => url.includes(app.name))).toEqual([]);
    await app.configure({ allow: { addresses: [realm] } });
    await app.deploy(objects);
    expect(await imageOf(app)).toBe(one);
    await kubectl(["-n", "default", "delete", "secret", app.name]);
  });
});
