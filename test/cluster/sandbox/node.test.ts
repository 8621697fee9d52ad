import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";

const namespace = uniqueName("node");
const here = (...args: string[]) => kubectl(["-n", namespace, ...args]);
const get = async (object: string) => JSON.parse(await here("get", object, "-o", "json"));
const create = (...items: object[]) =>
  kubectl(["-n", namespace, "create", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));

function pod(name: string, container: object = {}, spec: object = {}, script: Record<string, string> = {}) {
  const annotations = Object.fromEntries(Object.entries(script).map(([k, v]) => [`sandbox.offshoot.dev/${k}`, v]));
  const containers = [{ name: "app", image: "example.test/app:1", ...container }];
  return { apiVersion: "v1", kind: "Pod", metadata: { name, annotations }, spec: { containers, ...spec } };
}

const until = (object: string, expected: object) =>
  eventually(async () => expect(await get(object)).toMatchObject(expected));
const untilContainer = (name: string, status: object) =>
  until(`pod/${name}`, { status: { containerStatuses: [status] } });
const untilReady = (name: string) => here("wait", "--for=condition=Ready", `pod/${name}`, "--timeout=90s");
const untilEvent = (name: string, message: string) =>
  eventually(async () => {
    const { items } = JSON.parse(
      await here("get", "events", `--field-selector=involvedObject.name=${name}`, "-o", "json"),
    );
    expect(items.map((event: any) => event.message)).toContain(message);
  });

beforeAll(async () => {
  await kubectl(["create", "namespace", namespace]);
  await eventually(() => get("serviceaccount/default"));
});
afterAll(() => kubectl(["delete", "namespace", namespace, "--wait=false"]));

describe.concurrent("the simulated node", () => {
  it("runs init containers, then the pod beside its sidecar, and ends it when it is deleted", async () => {
    const initContainers = [
      { name: "proxy", image: "proxy", restartPolicy: "Always" },
      { name: "migrate", image: "migrate" },
    ];
    await create(pod("whole", { readinessProbe: { tcpSocket: { port: 80 } } }, { initContainers }));
    await untilReady("whole");
    expect((await get("pod/whole")).status).toMatchObject({
      phase: "Running",
      initContainerStatuses: [{ state: { running: {} } }, { state: { terminated: { exitCode: 0 } } }],
    });
    await here("delete", "pod/whole", "--timeout=90s");
    await untilEvent("whole", "Stopping container app");
  });

  it("completes a Job, and fails one that crashes", async () => {
    const job = (name: string, script = {}) => {
      const { metadata, spec } = pod(name, {}, { restartPolicy: "Never" }, script);
      return {
        apiVersion: "batch/v1",
        kind: "Job",
        metadata: { name },
        spec: { backoffLimit: 0, template: { metadata, spec } },
      };
    };
    await create(job("seed"), job("bad-seed", { crash: "corrupt" }));
    await until("job/seed", { status: { succeeded: 1 } });
    await until("job/bad-seed", { status: { failed: 1 } });
    expect(await here("logs", "job/bad-seed", "--tail=1")).toBe("corrupt\n");
  });

  it("binds a claim, and removes its volume with it", async () => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "3Gi" } } };
    await create({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec });
    await until("pvc/data", { status: { phase: "Bound", capacity: { storage: "3Gi" } } });
    const { volumeName } = (await get("pvc/data")).spec;
    await here("delete", "pvc/data");
    await eventually(async () => expect(await here("get", "pv", volumeName, "--ignore-not-found")).toBe(""));
  });

  it("gives a load balancer and an Ingress an address", async () => {
    await here("create", "service", "loadbalancer", "public", "--tcp=80");
    await here("create", "ingress", "public", `--rule=${namespace}.localhost/*=public:80`);
    const addressed = { status: { loadBalancer: { ingress: [{ ip: "127.0.0.1" }] } } };
    await until("service/public", addressed);
    await until("ingress/public", addressed);
  });

  it.each([
    ["secret", "secretKeyRef", "Secret", ["secret", "generic"]],
    ["configmap", "configMapKeyRef", "ConfigMap", ["configmap"]],
  ])("reports a missing %s, then its missing key, and starts once both are there", async (name, field, kind, verb) => {
    const waiting = (message: string) => ({ state: { waiting: { reason: "CreateContainerConfigError", message } } });
    await create(pod(name, { env: [{ name: "A", valueFrom: { [field]: { name: "keys", key: "KEY" } } }] }));
    await untilContainer(name, waiting(`${name} "keys" not found`));
    await untilEvent(name, `Error: ${name} "keys" not found`);

    await here("create", ...verb, "keys", "--from-literal=key=1");
    await untilContainer(name, waiting(`couldn't find key KEY in ${kind} ${namespace}/keys`));
    await here("patch", name, "keys", "-p", '{"data": {"KEY": "MQ=="}}');
    await untilReady(name);
  });

  it("waits for a volume's ConfigMap, but not for what is optional or never mounted", async () => {
    const volumes = [
      { name: "site", configMap: { name: "site" } },
      { name: "unused", secret: { secretName: "nowhere" } },
    ];
    const envFrom = [{ secretRef: { name: "nowhere", optional: true } }];
    await create(pod("mounts", { envFrom, volumeMounts: [{ name: "site", mountPath: "/site" }] }, { volumes }));
    await untilEvent("mounts", 'MountVolume.SetUp failed for volume "site" : configmap "site" not found');
    await untilContainer("mounts", { state: { waiting: { reason: "ContainerCreating" } } });
    await here("create", "configmap", "site");
    await untilReady("mounts");
  });

  it("backs off from a missing image, and starts once it is pushed", async () => {
    const image = "example.test/missing/web:1";
    await create(pod("unbuilt", { image }));
    const message = expect.stringMatching(/^Back-off pulling image .*: not found$/);
    await untilContainer("unbuilt", { state: { waiting: { reason: "ImagePullBackOff", message } } });
    await expect(here("logs", "unbuilt")).rejects.toThrow("is waiting to start: trying and failing to pull image");
    await here("create", "configmap", "sandbox-pushed-images", `--from-literal=images=${image}`);
    await untilReady("unbuilt");
  });

  it("pulls a private image only once its pull secret exists", async () => {
    await create(pod("private", { image: "example.test/private/web:1" }, { imagePullSecrets: [{ name: "login" }] }));
    await untilContainer("private", {
      state: { waiting: { message: expect.stringContaining("[manifests 1]: 401 Unauthorized") } },
    });
    await here("create", "secret", "generic", "login");
    await untilReady("private");
  });

  it("puts a crashing container into a back-off, with its last words in the previous log", async () => {
    await create(pod("crashes", {}, {}, { crash: "booting\nfatal: no database", "exit-code": "3" }));
    await untilContainer("crashes", {
      state: { waiting: { reason: "CrashLoopBackOff" } },
      lastState: { terminated: { exitCode: 3, reason: "Error" } },
    });
    expect(await here("logs", "crashes", "--previous", "--tail=2")).toBe("booting\nfatal: no database\n");
  });

  it("lets a container recover after the given number of crashes", async () => {
    await create(pod("recovers", {}, {}, { crash: "OOMKilled", crashes: "1" }));
    const lastState = { terminated: { exitCode: 137, reason: "OOMKilled" } };
    await untilContainer("recovers", { ready: true, restartCount: 1, lastState });
  });

  it("streams new log lines, each once and in order, until the pod ends", async () => {
    await create(pod("talks", {}, {}, { log: "listening" }));
    await untilReady("talks");
    await expect(here("logs", "talks", "--previous")).rejects.toThrow('previous terminated container "app"');

    const follow = spawn("kubectl", ["-n", namespace, "logs", "talks", "--follow", "--timestamps"]);
    const ended = once(follow, "close");
    let log = "";
    follow.stdout.on("data", (chunk) => (log += chunk));
    await eventually(() => expect(log).toContain(" listening\n"));
    const atFirst = log;
    await eventually(() => expect(log).not.toBe(atFirst));
    await here("delete", "pod/talks");
    expect(await ended).toEqual([0, null]);

    const times = log
      .trim()
      .split("\n")
      .map((line) => /^\S+T\S+\.\d{9}Z(?= )/.exec(line)![0]);
    expect(times).toEqual([...new Set(times)].sort());
  });
});
