import { describe, expect, it } from "vitest";
import { assess } from "@/lib/rollout/assess";
import { codes, conditionOf, HOUR, MINUTE, recorded, Rollout, SECOND } from "./recording";

describe("only the current revision counts", () => {
  it("not a copy from before the apply", () => {
    for (const name of ["slow-start", "image-not-found"]) {
      const rollout = recorded(name);
      rollout.tracked[0]!.generation = 2;
      expect(rollout.assess()).toMatchObject({ state: "deploying", problems: [] });
      rollout.find("Deployment").metadata.generation = 2;
      expect(rollout.assess()).toMatchObject({ state: "deploying", problems: [] });
    }
  });

  it("not the object that a replacement has deleted", () => {
    const rollout = recorded("job-fails");
    const job = rollout.find("Job");
    rollout.tracked[0]!.uid = "new";
    rollout.live = () => ({ type: "object", object: { ...job, metadata: { ...job.metadata, uid: "new" } } });
    expect(rollout.assess()).toMatchObject({ state: "deploying", problems: [], finishedJobs: [] });
  });

  it("not the pods of an old ReplicaSet", () => {
    const rollout = recorded("image-not-found");
    rollout.find("Deployment").metadata.annotations["deployment.kubernetes.io/revision"] = "2";
    expect(rollout.assess()).toMatchObject({ state: "deploying", problems: [] });
  });

  it("not the old pods of a paused Deployment", () => {
    const rollout = recorded("image-not-found");
    rollout.find("Deployment").spec.paused = true;
    rollout.find("Deployment").status.updatedReplicas = 0;
    expect(rollout.assess()).toMatchObject({ state: "ready", warnings: [{ code: "paused" }] });
  });

  it("not an old ProgressDeadlineExceeded, but a new one", () => {
    const rollout = recorded("slow-start");
    const deployment = rollout.find("Deployment");
    deployment.spec.progressDeadlineSeconds = 60;
    deployment.status.availableReplicas = 0;
    const exceeded = { status: "False", reason: "ProgressDeadlineExceeded", lastTransitionTime: rollout.time() };
    Object.assign(conditionOf(deployment, "Progressing"), exceeded);
    expect(rollout.assess()).toMatchObject({ state: "failed", problems: [{ code: "timeout" }] });
    expect(rollout.later(MINUTE).redeploy().assess().state).toBe("deploying");
  });
});

describe("a StatefulSet with pods of the last revision", () => {
  function updated(updateStrategy?: object) {
    const rollout = recorded("every-kind-ready");
    const set = rollout.find("StatefulSet");
    set.status.updateRevision = "db-new";
    if (updateStrategy) set.spec.updateStrategy = updateStrategy;
    return rollout;
  }

  it("is not ready, and its working pods are left to the controller", () => {
    expect(updated().assess()).toMatchObject({ state: "deploying", nudges: [] });
  });

  it("has the one that is stuck replaced", () => {
    const rollout = updated();
    conditionOf(rollout.find("Pod", "db-1"), "Ready").status = "False";
    expect(rollout.assess().nudges).toMatchObject([{ action: "replace", name: "db-1" }]);
  });

  it.each([{ type: "OnDelete" }, { rollingUpdate: { partition: 2 } }])(
    "keeps them with %j, and says so",
    (strategy) => {
      const rollout = updated(strategy);
      expect(rollout.assess()).toMatchObject({ state: "ready", warnings: [{ code: "update-held" }] });
      conditionOf(rollout.find("Pod", "db-1"), "Ready").status = "False";
      expect(rollout.assess()).toMatchObject({ state: "deploying", nudges: [] });
    },
  );
});

describe("a container with no probe", () => {
  it("is ready once it has stayed up, and says when to look again", () => {
    const rollout = recorded("slow-start");
    const pod = rollout.find("Pod");
    delete pod.spec.containers[0].readinessProbe;
    pod.status.containerStatuses[0].state.running.startedAt = rollout.time();
    const { state, recheckAt } = rollout.assess();
    expect(state).toBe("deploying");
    rollout.now = recheckAt!;
    expect(rollout.assess()).toMatchObject({ state: "ready", recheckAt: undefined });
  });
});

describe("a container that is Ready until its liveness probe kills it", () => {
  it("is not believed while the probe is due, failing or killing it", () => {
    const rollout = recorded("slow-start");
    const pod = rollout.find("Pod");
    pod.spec.containers = [{ name: "web", livenessProbe: { periodSeconds: 2 } }];
    pod.status.containerStatuses[0].state.running.startedAt = rollout.time();
    const container = { ...pod, metadata: { ...pod.metadata, fieldPath: "spec.containers{web}" } };
    expect(rollout.later(7 * SECOND).assess().state).toBe("deploying");
    expect(rollout.later(2 * SECOND).assess().state).toBe("ready");
    rollout.addEvent(container, "Warning", "Unhealthy", "Liveness probe failed: connection refused");
    expect(rollout.assess().state).toBe("deploying");
    rollout.addEvent(container, "Normal", "Killing", "Container web failed liveness probe, will be restarted");
    expect(rollout.later(30 * SECOND).assess().state).toBe("deploying");
  });
});

describe("an object that is gone", () => {
  function without(name: string) {
    const rollout = recorded(name);
    rollout.objects = [];
    rollout.live = ({ type }) =>
      type === "object" ? { type, object: null } : type === "events" ? { type, events: rollout.events } : undefined;
    return rollout;
  }

  it("is a failure once the cluster confirms it", () => {
    const rollout = without("slow-start");
    expect(assess(rollout).state).toBe("deploying");
    expect(rollout.assess()).toMatchObject({ state: "failed", problems: [{ code: "deleted" }] });
  });

  it("is as it ended, if it is a Job whose end was stored", () => {
    expect(recorded("job-with-sidecar").assess().finishedJobs).toMatchObject([{ finished: "succeeded" }]);
    const rollout = without("job-with-sidecar");
    rollout.tracked[0]!.finished = "succeeded";
    expect(assess(rollout)).toMatchObject({ state: "ready", finishedJobs: [] });
    rollout.tracked[0]!.finished = "failed";
    expect(codes(assess(rollout).problems)).toEqual(["job-failed"]);
  });

  it.each([
    ["job-with-sidecar", "ready"],
    ["job-fails", "failed"],
  ])("is as its events say, if its TTL removed %s unseen", (name, state) => {
    const rollout = without(name);
    rollout.tracked[0]!.expires = true;
    const { uid } = rollout.tracked[0]!;
    rollout.events = rollout.events.filter(({ involvedObject }) => involvedObject.uid === uid);
    const [reason, type] = state === "ready" ? ["Completed", "Normal"] : ["BackoffLimitExceeded", "Warning"];
    rollout.addEvent({ kind: "Job", metadata: { uid } }, type, reason, "");
    rollout.assess();
    expect(rollout.later(SECOND).assess()).toMatchObject({ state, warnings: [] });
  });
});

describe("a claim that no pod uses", () => {
  it.each([
    ["WaitForFirstConsumer", "ready"],
    ["Immediate", "failed"],
  ])("of a class that binds %s is %s", (volumeBindingMode, state) => {
    const rollout = new Rollout();
    const spec = { storageClassName: "standard" };
    rollout.track({
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "data" },
      spec,
      status: { phase: "Pending" },
    });
    rollout.live = ({ type }) => (type === "object" ? { type, object: { volumeBindingMode } as any } : undefined);
    expect(rollout.later(MINUTE).assess().state).toBe(state);
  });
});

describe("a custom kind", () => {
  function custom(status?: object, hasStatus = true) {
    const rollout = new Rollout();
    rollout.track({ apiVersion: "example.com/v1", kind: "Database", metadata: { name: "db", generation: 2 }, status });
    rollout.live = () => ({ type: "definition", hasStatus });
    return rollout;
  }
  const has = (type: string, status: string, rest = {}) => ({ type, status, ...rest });

  it.each([
    ["ready", { conditions: [has("Ready", "True")] }],
    ["ready", { conditions: [has("Available", "True"), has("Degraded", "False")] }],
    ["deploying", { conditions: [has("Ready", "False"), has("Synced", "True")] }],
    ["deploying", { conditions: [has("Ready", "Unknown")] }],
    ["deploying", { conditions: [has("Ready", "True"), has("Reconciling", "True")] }],
    ["deploying", { conditions: [has("Ready", "True")], observedGeneration: 1 }],
    ["deploying", { conditions: [has("Ready", "True", { observedGeneration: 1 })] }],
    ["deploying", { conditions: [has("Stalled", "True")], observedGeneration: 1 }],
    ["deploying", { parents: [{ conditions: [has("Accepted", "True"), has("ResolvedRefs", "False")] }] }],
    ["failed", { conditions: [has("Ready", "False"), has("Stalled", "True")] }],
  ])("is %s with %j", (state, status) => {
    expect(custom(status).assess().state).toBe(state);
  });

  it("fails at the timeout in its controller's words", () => {
    const rollout = custom({ conditions: [has("Ready", "False", { message: "no such plan: huge" })] });
    expect(rollout.later(HOUR).assess().problems).toMatchObject([
      { message: "Database/db is not ready: no such plan: huge." },
    ]);
  });

  it("gets a moment for its first status, unless its kind has none", () => {
    expect(custom(undefined, false).assess().state).toBe("ready");
    expect(custom().assess().state).toBe("deploying");
    expect(
      custom()
        .later(15 * SECOND)
        .assess().state,
    ).toBe("ready");
  });
});
