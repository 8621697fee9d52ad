import { expect, onTestFinished } from "vitest";
import { connect } from "@/lib/kube/cluster";
import { podControls } from "@/lib/stack/confine/pods";
import { kubectl, uniqueName } from "@/test/support/kubectl";
import { object, pod } from "@/test/support/objects";
import { askedFor, confined } from "./served";

const inContainer = (securityContext: object, spec?: object) => pod("a", { securityContext }, spec);
const inPod = (securityContext: object) => pod("a", {}, { securityContext });
const inInit = (rest: object) =>
  pod("a", {}, { initContainers: [{ name: "init", image: "example.test/init:1", ...rest }] });
const withAppArmor = (profile: string) => ({
  ...pod("a"),
  metadata: { annotations: { "container.apparmor.security.beta.kubernetes.io/app": profile } },
});

const samples: [controls: string[], pod: { metadata: object; spec: object }][] = [
  [["privileged"], inContainer({ privileged: true })],
  [["privileged"], inInit({ securityContext: { privileged: true } })],
  [["hostPath"], pod("a", {}, { volumes: [{ name: "host", hostPath: { path: "/srv" } }] })],
  [["hostNetwork"], pod("a", {}, { hostNetwork: true })],
  [["hostPID"], pod("a", {}, { hostPID: true })],
  [["hostIPC"], pod("a", {}, { hostIPC: true })],
  [["hostPort"], inInit({ ports: [{ containerPort: 80, hostPort: 8080 }] })],
  [["hostProcess", "hostNetwork"], inContainer({ windowsOptions: { hostProcess: true } }, { hostNetwork: true })],
  [["probeHost"], pod("a", { startupProbe: { tcpSocket: { host: "example.test", port: 80 } } })],
  [["probeHost"], pod("a", { lifecycle: { preStop: { httpGet: { host: "example.test", port: 80 } } } })],
  [["capabilities"], inContainer({ capabilities: { add: ["CHOWN", "NET_RAW"] } })],
  [["capabilities"], inContainer({ capabilities: { add: ["ALL"] } })],
  [["appArmor"], inPod({ appArmorProfile: { type: "Unconfined" } })],
  [["appArmor"], withAppArmor("unconfined")],
  [["seccomp"], inContainer({ seccompProfile: { type: "Unconfined" } })],
  [["seLinux"], inPod({ seLinuxOptions: { type: "spc_t" } })],
  [["seLinux"], inContainer({ seLinuxOptions: { user: "system_u" } })],
  [["seLinux"], inContainer({ seLinuxOptions: { role: "system_r" } })],
  [["procMount"], inContainer({ procMount: "Unmasked" }, { hostUsers: false })],
  [["sysctls"], inPod({ sysctls: [{ name: "kernel.msgmax", value: "1" }] })],
  [
    [],
    inContainer({ privileged: false, runAsUser: 0, procMount: "Default", capabilities: { add: ["SETUID", "KILL"] } }),
  ],
  [
    [],
    inPod({ seLinuxOptions: { type: "container_engine_t", level: "s0" }, seccompProfile: { type: "RuntimeDefault" } }),
  ],
  [
    [],
    inPod({ sysctls: ["tcp_rmem", "tcp_keepalive_time"].map((name) => ({ name: `net.ipv4.${name}`, value: "1" })) }),
  ],
  [[], pod("a", { ports: [{ containerPort: 80, hostPort: 0 }] }, { hostNetwork: false })],
  [[], withAppArmor("localhost/strict")],
];

confined("the rules for pods agree with the API server's own baseline", async ({ app }) => {
  const [cluster, namespace] = [connect(), uniqueName()];
  const labels = { "pod-security.kubernetes.io/enforce": "baseline" };
  await cluster.create(object("v1", "Namespace", namespace, { metadata: { labels } }));
  onTestFinished(async () => void (await kubectl(["delete", "namespace", namespace, "--wait=false"])));
  await cluster.create(object("v1", "ServiceAccount", "judged", { metadata: { namespace } }));

  const pods = samples.map(([, template], index) => object("v1", "Pod", `p${index}`, template));
  const { blockers } = await app.plan(pods);
  for (const [index, [controls]] of samples.entries()) {
    const { metadata, spec } = pods[index];
    const judged = {
      ...pods[index],
      metadata: { ...metadata, namespace },
      spec: { ...spec, serviceAccountName: "judged" },
    };
    const verdict = await cluster.create(judged, { dryRun: true }).then(() => "admitted", String);
    expect(verdict, JSON.stringify(spec)).toMatch(controls.length > 0 ? /violates PodSecurity/ : /admitted/);
    const own = blockers.filter((found) => found.object === `Pod/p${index}`);
    expect(askedFor(own).podSecurity ?? [], JSON.stringify(spec)).toEqual(controls);
  }
  await app.configure({ allow: { podSecurity: podControls } });
  expect((await app.plan(pods)).blockers).toEqual([]);
});

confined("every kind with a pod template is held to them, at the field's line", async ({ app }) => {
  const template = pod("a", {}, { hostPID: true, priorityClassName: "system-node-critical" });
  const once = { template: { ...template, spec: { ...template.spec, restartPolicy: "Never" } } };
  const selected = { selector: { matchLabels: { app: "a" } }, template };
  const source = [
    ...["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"].map((kind) =>
      object("apps/v1", kind, "a", { spec: selected }),
    ),
    object("v1", "ReplicationController", "a", { spec: { template } }),
    object("batch/v1", "Job", "a", { spec: once }),
    object("batch/v1", "CronJob", "a", { spec: { schedule: "@daily", jobTemplate: { spec: once } } }),
    object("v1", "PodTemplate", "a", { template }),
    object("v1", "Pod", "a", template),
  ];
  await app.configure({ allow: { kinds: ["PodTemplate"], podSecurity: ["systemPriority"] } });
  const { blockers } = await app.plan(source);
  const lines = app.request(source).files![0]!.text.split("\n");
  expect(blockers.map((found) => [found.object, lines[found.line! - 1]!.trim()])).toEqual(
    source.map(({ kind }) => [`${kind}/a`, '"hostPID": true,']),
  );
  await app.configure({ allow: { kinds: ["PodTemplate"], podSecurity: ["hostPID"] } });
  expect(askedFor((await app.plan(source)).blockers)).toEqual({ podSecurity: ["systemPriority"] });
});

confined("an ephemeral container is held to them too", async ({ app }) => {
  const debug = { name: "debug", image: "example.test/debug:1", securityContext: { privileged: true } };
  const plan = await app.plan([object("v1", "Pod", "a", pod("a", {}, { ephemeralContainers: [debug] }))]);
  expect(askedFor(plan.blockers.filter(({ allow }) => allow))).toEqual({ podSecurity: ["privileged"] });
});

confined("a fork's pod in a shared namespace uses only what its environment has", async ({ app }) => {
  await app.share();
  const envFrom = ["own", "neighbours"].map((name) => ({ secretRef: { name } }));
  const source = [object("v1", "Secret", "own"), object("v1", "Pod", "a", pod("a", { envFrom }))];
  expect((await app.plan(source)).blockers).toEqual([]);
  expect((await app.plan(source, {}, { branch: "fork:1" })).blockers).toMatchObject([
    { code: "fork-reads-neighbour", message: expect.stringContaining("Secret/neighbours") },
  ]);
});
