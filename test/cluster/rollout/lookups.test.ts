import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { connect } from "@/lib/kube/cluster";
import { sendNudge } from "@/lib/live/send-nudge";
import { runLookup } from "@/lib/live/lookups";
import type { LookupRequest } from "@/lib/rollout/lookup";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";

const namespace = uniqueName("lookups");
const cluster = connect();
const inNamespace = (args: string[], input?: string) => kubectl(["-n", namespace, ...args], input);
const create = (apiVersion: string, kind: string, name: string, body: object) =>
  inNamespace(["apply", "-f", "-"], JSON.stringify({ apiVersion, kind, metadata: { name }, ...body }));
const get = async (...what: string[]) => JSON.parse(await inNamespace(["get", ...what, "-o", "json"]));
const ref = (kind: string, name: string, apiVersion = "v1") => ({ apiVersion, kind, namespace, name });
const ask = (question: LookupRequest, of = cluster) => runLookup(of, { ...question, key: "" }, 7);

/** No node has this label, so the pods stay Pending. */
const template = (labels: object, container = {}) => ({
  metadata: { labels },
  spec: { nodeSelector: { none: "such" }, containers: [{ name: "app", image: "app", ...container }] },
});

beforeAll(async () => {
  await kubectl(["create", "namespace", namespace]);
  await inNamespace(["wait", "--for=create", "serviceaccount/default", "--timeout=120s"]);
  await create("v1", "Secret", "db", { stringData: { password: "hunter2" } });
});
afterAll(() => kubectl(["delete", "namespace", namespace, "--wait=false"]));

describe("a lookup", () => {
  it("gives a Secret's keys and none of its values", async () => {
    expect(await ask({ type: "keys", ref: ref("Secret", "db") })).toEqual({ type: "keys", keys: ["password"], at: 7 });
    expect(await ask({ type: "keys", ref: ref("Secret", "none") })).toMatchObject({ keys: null });
  });

  it("says whether a StatefulSet's pod would be taken, and makes none", async () => {
    const resources = { requests: { "ephemeral-storage": "2Mi" }, limits: { "ephemeral-storage": "2Mi" } };
    const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    await create("apps/v1", "StatefulSet", "db", {
      spec: {
        replicas: 0,
        selector: { matchLabels: { app: "db" } },
        template: template({ app: "db" }, { resources, volumeMounts: [{ name: "data", mountPath: "/data" }] }),
        volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
      },
    });
    const question = { type: "admission", ref: ref("StatefulSet", "db", "apps/v1") } as const;
    expect(await ask(question)).toMatchObject({ type: "admission", refusal: null });
    await create("v1", "ResourceQuota", "budget", { spec: { hard: { "requests.ephemeral-storage": "1Mi" } } });
    await eventually(async () =>
      expect(await ask(question)).toMatchObject({ refusal: expect.stringContaining("exceeded quota") }),
    );
    expect((await get("pods", "-l", "app=db")).items).toEqual([]);
  });

  it("is unknown when it is forbidden, and is not taken for a refusal of the pod", async () => {
    await create("apps/v1", "Deployment", "web", {
      spec: { replicas: 0, selector: { matchLabels: { app: "web" } }, template: template({ app: "web" }) },
    });
    await inNamespace(["create", "role", "reader", "--verb=get", "--resource=deployments"]);
    await inNamespace(["create", "rolebinding", "reader", "--role=reader", `--serviceaccount=${namespace}:default`]);
    const config = JSON.parse(await kubectl(["config", "view", "--minify", "--flatten", "-o", "json"]));
    config.users[0].user = { token: (await inNamespace(["create", "token", "default"])).trim() };
    const folder = await mkdtemp(join(tmpdir(), "offshoot-reader-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    await writeFile(join(folder, "kubeconfig"), JSON.stringify(config));
    const reader = connect({ kubeconfig: join(folder, "kubeconfig") });

    expect(await ask({ type: "keys", ref: ref("Secret", "db") }, reader)).toMatchObject({ type: "unknown" });
    await eventually(async () =>
      expect(await ask({ type: "admission", ref: ref("Deployment", "web", "apps/v1") }, reader)).toMatchObject({
        type: "unknown",
        reason: expect.stringContaining("create pods"),
      }),
    );
  });
});

describe("a nudge", () => {
  async function podOfJob(name: string, labels: object) {
    const { metadata, spec } = template(labels);
    await create("batch/v1", "Job", name, {
      spec: { backoffLimit: 0, template: { metadata, spec: { ...spec, restartPolicy: "Never" } } },
    });
    const pods = async () => (await get("pods", "-l", `job-name=${name}`)).items.map((pod: any) => pod.metadata);
    await eventually(async () => expect(await pods()).toHaveLength(1));
    const [{ name: pod, uid }] = await pods();
    return { pods, nudge: { ...ref("Pod", pod), uid, key: "", action: "replace" as const } };
  }

  it("replaces a Job's pod without using up a try", async () => {
    const { pods, nudge } = await podOfJob("seed", { "offshoot.dev/environment": "shop" });
    await eventually(async () => {
      await sendNudge(cluster, nudge);
      expect(await pods()).toMatchObject([{ uid: expect.not.stringMatching(nudge.uid) }]);
    });
    expect((await get("job/seed")).status.failed).toBeUndefined();
  });

  it("never deletes a pod that is no environment's, and a touch leaves nothing on it", async () => {
    const { pods, nudge } = await podOfJob("other", {});
    await sendNudge(cluster, nudge);
    await sendNudge(cluster, { ...nudge, action: "touch" });
    const [pod] = await pods();
    expect([pod.uid, pod.deletionTimestamp, pod.annotations]).toEqual([nudge.uid, undefined, undefined]);
  });
});
