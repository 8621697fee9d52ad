import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { it } from "vitest";
import { shopUser } from "@/test/cluster/checks/app";
import { documents, user } from "@/test/cluster/cli/harness";
import { eventually, kubectl } from "@/test/support/kubectl";
import { configMap, deployment } from "@/test/support/objects";

const fromConfig = { name: "LEVEL", valueFrom: { configMapKeyRef: { name: "settings", key: "key" } } };

function api(image = "api:1") {
  const made = deployment("api", { image, env: [fromConfig] });
  made.spec.template.spec.containers.push({ name: "proxy", image: "proxy:1" });
  return made;
}

const live = async (namespace: string, name = "api") =>
  JSON.parse(await kubectl(["-n", namespace, "get", "deployment", name, "-o", "json"]));
const variablesIn = async (namespace: string, name?: string) =>
  (await live(namespace, name)).spec.template.spec.containers.map(({ env }: any) => env);

it.concurrent(
  "a variable is previewed, takes no newer files, survives them, and is part of the revision",
  async (context) => {
    const { expect } = context;
    const me = shopUser(context);
    me.manifests(api(), configMap("settings"));
    await me.serve();
    await me.run(0, me.deploy);
    me.manifests(api("api:2"), configMap("settings"));

    const set = ["env", me.name, "api", "LEVEL=$(HOME) ${BRANCH} $$"];
    const plan = await me.json(0, [...set, "--dry-run"]);
    expect(plan.summary).toEqual(
      expect.arrayContaining(["Sets LEVEL on Deployment/api, over the manifests.", "Restarts api."]),
    );
    await me.run(0, [...set, "--plan", plan.digest]);
    const escaped = { name: "LEVEL", value: "$$(HOME) ${BRANCH} $$$" };
    expect(await variablesIn(me.name)).toEqual([[escaped], [escaped]]);
    expect((await live(me.name)).spec.template.spec.containers[0].image).toBe("api:1");
    expect((await me.run(0, ["compare", me.name])).stdout).toContain("LEVEL");

    await me.run(0, me.deploy);
    expect((await live(me.name)).spec.template.spec.containers[0]).toMatchObject({ image: "api:2", env: [escaped] });
    expect((await me.json(0, ["drift", me.name])).items).toEqual([]);
    await me.run(0, ["env", me.name, "deploy/api", "-c", "proxy", "LEVEL=quiet"]);
    expect((await me.run(0, ["env", me.name])).stdout).toMatch(
      /app +override +LEVEL +\$\(HOME\)[^]*proxy +override +LEVEL +quiet/,
    );
    await me.run(0, ["rollback", me.name, "--to", "1"]);
    expect(await variablesIn(me.name)).toEqual([[fromConfig], undefined]);
    await me.run(0, ["rollback", me.name]);
    expect((await me.run(0, ["status", me.name])).stdout).toContain(
      "LEVEL=quiet is set on the container proxy of Deployment/api, over",
    );

    me.manifests();
    expect((await me.json(0, me.deploy)).warnings.map(({ code }: any) => code)).toContain("unused-override");
    expect((await me.status()).env).toMatchObject([{ unused: true }, { unused: true }]);
    await me.run(0, ["env", me.name, "api", "LEVEL-"]);
    expect((await me.status()).env).toBeUndefined();

    for (const [words, said] of [
      [["web", "LEVEL-"], "is not set over"],
      [["web", "1A=b"], "no digit first"],
      [["web", "-c", "absent", "A=b"], "no container named"],
      [["absent", "A=b"], "no workload named"],
      [["web", "--secret", "A=b"], "only a name"],
    ] as const)
      expect((await me.run(2, ["env", me.name, ...words])).stderr).toContain(said);
  },
);

it.concurrent("a secret variable is in a Secret of its own, and shows nowhere", async (context) => {
  const { expect } = context;
  const me = user(context);
  const value = "hunter2-hunter2";
  const web = deployment("web");
  web.spec.template.metadata.annotations = { "sandbox.offshoot.dev/log": `key is ${value}` };
  await me.run(0, ["deploy", me.name, "-f", me.write("app.yaml", documents(web, deployment("other")))]);
  const followed = me.start("logs", me.name, "web", "--follow");
  await eventually(() => expect(followed.output.stdout).toContain("key is"));
  const set = ["env", me.name, "web", "--secret", "KEY"];
  const outputs = [await me.run(0, [...set, "--dry-run"], value), await me.run(0, set, `${value}\n`)];

  await eventually(() => expect(followed.output.stdout).toContain("key is (hidden)"));
  followed.child.kill();
  const [[{ valueFrom }]] = await variablesIn(me.name, "web");
  const { name, key } = valueFrom.secretKeyRef;
  const { data } = JSON.parse(await kubectl(["-n", me.name, "get", "secret", name, "-o", "json"]));
  expect(atob(data[key])).toBe(value);
  me.env.KEY = "another-secret-value";
  const changed = await me.json(0, set);
  expect(changed.summary).toContain("Restarts web.");

  const reads = [["status"], ["env"], ["history"], ["compare"], ["activity"], ["logs"]];
  outputs.push(...(await Promise.all(reads.map((words) => me.run(0, [...words, me.name, "-o", "json"])))));
  const all =
    JSON.stringify([outputs, changed]) + (await kubectl(["-n", me.control, "get", "configmaps", "-o", "json"]));
  expect(all).toContain("key is (hidden)");
  expect(all).toContain("Sets KEY on Deployment/web");
  for (const secret of [value, me.env.KEY]) expect(all).not.toMatch(new RegExp(`${secret}|${btoa(secret)}`));

  await me.run(0, ["env", me.name, "web", "KEY-"]);
  expect(await kubectl(["-n", me.name, "get", "secrets", "-o", "name"])).toBe("");
});

it.concurrent("a password that a chart generated comes back when its override goes", async (context) => {
  const { expect } = context;
  const me = user(context);
  mkdirSync(join(me.folder, "chart/templates"), { recursive: true });
  me.write("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
  me.write(
    "chart/templates/api.yaml",
    documents(deployment("api", { env: [{ name: "PASSWORD", value: "{{ randAlphaNum 20 }}" }] })),
  );
  const deploy = ["deploy", me.name, "-f", "chart"];
  await me.run(0, deploy);
  const generated = await variablesIn(me.name);
  await me.run(0, ["env", me.name, "api", "PASSWORD=mine"]);
  await me.run(0, deploy);
  expect(await variablesIn(me.name)).toEqual([[{ name: "PASSWORD", value: "mine" }]]);
  await me.run(0, ["env", me.name, "api", "PASSWORD-"]);
  expect(await variablesIn(me.name)).toEqual(generated);
});
