import { describe, expect, it } from "vitest";
import { readPullError } from "@/lib/rollout/causes/pull-error";
import { trim } from "@/lib/rollout/trim";
import { conditionOf, MINUTE, recorded } from "./recording";

describe("a pull error", () => {
  const image = "registry.example.com/shop:fix-unauthorized";
  const failed = `failed to pull and unpack image "${image}": failed to resolve reference "${image}"`;
  const absent = `${failed}: ${image}: not found`;
  const anonymous = `${failed}: failed to authorize: failed to fetch anonymous token: unexpected status from GET request to https://registry.example.com/oauth2/token?scope=repository%3Ashop%3Apull: 401 Unauthorized`;

  it.each([
    ["image-not-found", `[rpc error: code = NotFound desc = ${absent}, ${anonymous}]`],
    ["image-not-found", `[${anonymous}, ${absent}]`],
    [
      "image-forbidden",
      `[${failed}: failed to authorize: failed to fetch oauth token: 401 Unauthorized, ${anonymous}]`,
    ],
    ["image-not-found", `rpc error: code = NotFound desc = ${failed}: ${image}: not found`],
    ["image-not-found", "reading manifest fix-unauthorized in registry.example.com/shop: manifest unknown"],
    ["image-not-found", `Error response from daemon: manifest for ${image} not found: manifest unknown`],
    ["image-forbidden", `${failed}: failed to authorize: failed to fetch anonymous token: 403 Forbidden`],
    ["registry-unavailable", `${failed}: failed to do request: dial tcp: lookup registry.example.com: no such host`],
    ["registry-unavailable", `${failed}: failed to authorize: unexpected status: 503 Service Unavailable`],
    ["registry-unavailable", `${failed}: 429 Too Many Requests - Server message: toomanyrequests`],
    ["registry-untrusted", `${failed}: tls: failed to verify certificate: x509: certificate has expired`],
    [
      "image-wrong-platform",
      `rpc error: code = NotFound desc = ${failed}: no match for platform in manifest: not found`,
    ],
    ["image-pull-failed", `${failed}: write /var/lib/containerd: no space left on device`],
  ])("is %s for: %s", (code, said) => {
    expect(readPullError(said, image).code).toBe(code);
  });
});

describe("an unschedulable pod", () => {
  it.each([
    ["no nodes available to schedule pods", "the cluster has no node"],
    ["0/2 nodes are available: 2 node(s) had untolerated taint {team: data}.", "a taint (team: data)"],
    ["0/2 nodes are available: 2 node(s) had untolerated taint(s).", "a taint that it does not tolerate"],
    ["0/1 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/not-ready: }.", "no node is fit"],
    ["0/3 nodes are available: 1 node(s) had untolerated taint {a: b}, 2 Insufficient cpu.", "free cpu for the 640"],
    ["0/1 nodes are available: 1 node(s) didn't match pod anti-affinity rules.", "which pods to share a node with"],
    ["0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports.", "host port"],
    ["0/1 nodes are available: 1 node(s) are too warm. preemption: not helpful.", "1 node(s) are too warm."],
  ])("is explained for: %s", (said, expected) => {
    const rollout = recorded("unschedulable");
    conditionOf(rollout.find("Pod"), "PodScheduled").message = said;
    expect(rollout.assess().problems[0]?.message).toContain(expected);
  });
});

describe("what no rule knows is shown in the cluster's words", () => {
  it("from the kubelet", () => {
    const rollout = recorded("runs-as-root");
    rollout.find("Pod").status.containerStatuses[0].state.waiting = { reason: "Novel", message: "the device is busy" };
    expect(rollout.later(MINUTE).assess()).toMatchObject({
      state: "failed",
      problems: [{ message: "web cannot start: the device is busy." }],
    });
  });

  it("from a StatefulSet whose claim is refused, though its pod would be taken", () => {
    const rollout = recorded("missing-service-account");
    const said = 'failed to create PVC data-db-0: persistentvolumeclaims "data-db-0" is forbidden: too large';
    rollout.addEvent(rollout.later(MINUTE).find("StatefulSet"), "Warning", "FailedCreate", said);
    rollout.live = () => ({ type: "admission", refusal: null, terminating: false });
    expect(rollout.assess()).toMatchObject({ state: "failed", problems: [{ evidence: [said] }] });
  });

  it("from an admission policy", () => {
    const rollout = recorded("pod-security");
    const refusal = 'admission webhook "policy.example.com" denied the request: a team label is required';
    rollout.live = () => ({ type: "admission", refusal, terminating: false });
    expect(rollout.assess()).toMatchObject({
      state: "failed",
      problems: [{ message: expect.stringContaining("a team label") }],
    });
  });
});

describe("trimming", () => {
  it("keeps no value of a variable, a command, an annotation or a Secret", () => {
    const metadata = { name: "web", annotations: { note: "hunter2" } };
    const spec = { containers: [{ name: "web", command: ["hunter2"], env: [{ name: "A", value: "hunter2" }] }] };
    const objects = [
      { apiVersion: "v1", kind: "Pod", metadata, spec },
      { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { template: { metadata, spec } } },
      { apiVersion: "v1", kind: "Secret", metadata, data: { key: "hunter2" } },
    ];
    expect(JSON.stringify(objects.map(trim))).not.toContain("hunter2");
  });

  it("changes nothing the second time", () => {
    const { objects, events } = recorded("every-kind-ready");
    expect([...objects, ...events].map(trim)).toEqual([...objects, ...events]);
  });
});
