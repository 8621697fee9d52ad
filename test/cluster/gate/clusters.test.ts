import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { gateCheckToken } from "@/lib/access/gate-pass";
import { connect } from "@/lib/kube/cluster";
import type { Check } from "@/lib/model/setup";
import { runProgram } from "@/lib/programs/run";
import { Store } from "@/lib/store/store";
import { makeProject } from "@/test/cluster/server/fixture";
import { workload } from "@/test/real-node/environment";
import { cli } from "@/test/support/demo";
import { askRaw, forwardedHeaders, ingressFor, TRAEFIK_GATE } from "@/test/support/gate";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { startSecondCluster } from "@/test/support/second-cluster";
import { startServer, type TestServer } from "@/test/support/server";

const project = makeProject();
const control = uniqueName("gates");
const [near, away] = [`${control}-near`, `${control}-away`];
const domain = `${control}.example.com`;
const urls = { near: `https://${near}.${domain}`, away: `https://${away}.far.${domain}` };
const MIDDLEWARES = "traefik.ingress.kubernetes.io/router.middlewares";
const env = { OFFSHOOT_NAMESPACE: control };

let far: Awaited<ReturnType<typeof startSecondCluster>>;
let server: TestServer;

const json = async (method: string, path: string, body?: unknown) => (await server.api(method, path, body)).json();
const ask = async (address: string, token?: string, origin = server.origin) =>
  askRaw(origin, "/gate", { ...forwardedHeaders(address), ...(token && { "x-offshoot-token": token }) });
const statusOf = async (...args: Parameters<typeof ask>) => (await ask(...args)).status;
const share = async (name: string): Promise<string> => (await json("POST", `/environments/${name}/shares`, {})).token;
const metrics = async ({ origin, token } = server) =>
  (await fetch(`${origin}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
const connections = (items: Check[]) =>
  items.flatMap(({ title, cluster, outcome }) => (title === "Connection" ? `${cluster} ${outcome}` : []));
const doctor = (...args: string[]) =>
  runProgram(process.execPath, [cli, "doctor", "--config", project.config, ...args], {
    env: { ...process.env, ...env },
  });

beforeAll(async () => {
  far = await startSecondCluster();
  const source = { source: { git: join(project.folder, "shop") }, manifests: "deploy" };
  const url = `https://\${ENVIRONMENT}.${domain}`;
  const own = {
    url: `https://\${ENVIRONMENT}.far.${domain}`,
    gate: { ingressAnnotations: { [MIDDLEWARES]: "far@file" } },
  };
  const projects = {
    shop: { ...source, url, cluster: ["default", "far"] },
    blog: { ...source, url, access: "public" },
  };
  const clusters = { far: { kubeconfig: far.kubeconfig, ...own } };
  writeFileSync(project.config, JSON.stringify({ gate: TRAEFIK_GATE, clusters, projects }));
  const objects = [workload("Deployment", "web"), ingressFor(["${HOST}", "/"])];
  project.push("main", objects.map((object) => JSON.stringify(object)).join("\n---\n"));
  project.push("greedy", JSON.stringify(ingressFor([new URL(urls.away).host, "/"])));
  server = await startServer({ config: project.config, env });
  const launch = (name: string, cluster: string) =>
    json("POST", "/deploys?wait=ready", { name, project: "shop", branch: "main", cluster });
  await eventually(async () => expect(await metrics()).toContain('offshoot_cluster_connected{cluster="far"} 1'));
  expect(await Promise.all([launch(near, "default"), launch(away, "far")])).toMatchObject([
    { status: "ready", url: urls.near },
    { status: "ready", url: urls.away },
  ]);
});

afterAll(async () => {
  await server?.stop();
  await Promise.all([
    far?.stop(),
    kubectl(["delete", "namespace", control, near, "--wait=false", "--ignore-not-found"]),
  ]);
  project.remove();
});

test("an environment gets its cluster's gate, and a token opens it alone", async () => {
  const ingress = await kubectl(["get", "ingress/web", "-n", away, "-o", "json", "--kubeconfig", far.direct]);
  expect(JSON.parse(ingress).metadata.annotations[MIDDLEWARES]).toBe("far@file");
  expect(await json("GET", `/environments/${away}`)).toMatchObject({ access: "team" });
  const token = await share(away);
  await eventually(async () => expect(await statusOf(urls.away, token)).toBe(200));
  expect([await statusOf(urls.away), await statusOf(urls.near, token)]).toEqual([401, 401]);
  await eventually(async () => expect((await json("GET", `/environments/${away}`)).openedAt).toBeDefined());
});

test("Settings has the address that a project gets in each cluster", async () => {
  const [shop, blog] = (await json("GET", "/configuration")).projects;
  expect([shop.urls, blog.urls]).toEqual([{ far: `https://\${ENVIRONMENT}.far.${domain}` }, undefined]);
});

test("a check's token is made with the key of the environment's own cluster, which opens nothing in another", async () => {
  const cluster = connect({ kubeconfig: far.direct });
  const key = await new Store(cluster, control).key();
  cluster.transport.close();
  const tokenFor = async (name: string) => gateCheckToken(key, await json("GET", `/environments/${name}`), Date.now());
  expect(await statusOf(urls.away, await tokenFor(away))).toBe(200);
  expect(await statusOf(urls.near, await tokenFor(near))).toBe(401);
});

test("a branch cannot take a host that another project has in another cluster", async () => {
  const { blockers } = await json("POST", "/plans", { project: "blog", branch: "greedy" });
  expect(blockers).toContainEqual(expect.objectContaining({ code: "host-taken" }));
});

test("an admitted request wakes an environment in another cluster", async () => {
  const token = await share(away);
  expect(await json("POST", `/environments/${away}/sleep?wait=ready`, {})).toMatchObject({ status: "sleeping" });
  await eventually(async () => {
    await ask(urls.away, token);
    expect((await json("GET", `/environments/${away}`)).status).toBe("ready");
  });
});

test("metrics and checks are by cluster", async () => {
  await eventually(async () => {
    const text = await metrics();
    for (const cluster of ["default", "far"]) {
      expect(text).toContain(`offshoot_environments{project="shop",status="ready",cluster="${cluster}"} 1`);
      expect(text).toMatch(
        new RegExp(`offshoot_actions_total{project="shop",action="\\w+",outcome="ready",cluster="${cluster}"}`),
      );
    }
  });
  const { items } = await json("GET", "/checks?cluster=far");
  expect(connections(items)).toEqual(["far passed"]);
  expect(items).toContainEqual(expect.objectContaining({ cluster: "far", title: "Environments of shop" }));
  expect(await json("GET", "/checks?cluster=moon")).toMatchObject({ code: "unknown-cluster" });
  const { stdout } = await doctor("--cluster", "far");
  expect(stdout.match(/^Cluster.*/gm)).toEqual(["Cluster far"]);
});

test("while a cluster is down the gate keeps to what it knew, and one that never read it calls no host unknown", async () => {
  const tokens = { near: await share(near), away: await share(away) };
  await eventually(async () => expect(await statusOf(urls.away, tokens.away)).toBe(200));
  expect(await statusOf(`https://nobody.${domain}`)).toBe(403);
  far.become("down");
  await eventually(async () => expect(await metrics()).toContain('offshoot_cluster_connected{cluster="far"} 0'));
  expect(await metrics()).toContain('offshoot_environments{project="shop",status="ready",cluster="far"} 1');
  expect([await statusOf(urls.away, tokens.away), await statusOf(urls.away)]).toEqual([200, 401]);
  expect(connections((await json("GET", "/checks")).items)).toEqual(["default passed", "far failed"]);

  far.become("silent");
  const [checked, second] = await Promise.all([doctor("-o", "json"), startServer({ config: project.config, env })]);
  try {
    expect(checked.code).toBe(1);
    expect(JSON.parse(checked.stdout).items).toContainEqual(
      expect.objectContaining({ cluster: "far", title: "Connection", outcome: "failed" }),
    );
    expect(await statusOf(urls.away, tokens.away, second.origin)).toBe(503);
    expect(await statusOf(urls.near, tokens.near, second.origin)).toBe(200);
    expect(await metrics(second)).not.toMatch(/^offshoot_environments{.*"far"/m);
    far.become("up");
    await eventually(async () => expect(await statusOf(urls.away, tokens.away, second.origin)).toBe(200));
  } finally {
    await second.stop();
  }
});
