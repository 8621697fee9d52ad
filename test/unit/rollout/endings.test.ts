import { describe, expect, it } from "vitest";
import { codes, conditionOf, forbidden, HOUR, MINUTE, recorded, type Rollout, SECOND } from "./recording";

const runningJob = (rollout: Rollout) =>
  rollout.track({ apiVersion: "batch/v1", kind: "Job", metadata: { name: "make-keys" }, status: {} });

describe("evidence that has outlived its cause", () => {
  it("of a Secret that has been made fails nothing, and the kubelet is made to look again", () => {
    const rollout = recorded("missing-secret")
      .later(5 * SECOND)
      .redeploy();
    rollout.live = () => ({ type: "keys", keys: ["JWT_KEY"] });
    expect(rollout.assess()).toMatchObject({
      state: "deploying",
      problems: [],
      nudges: [{ action: "touch", kind: "Pod" }],
    });
  });

  it("of a Secret that is still missing fails the next deploy at once", () => {
    expect(recorded("missing-secret").later(HOUR).redeploy().assess().state).toBe("failed");
  });

  it("of a Secret that may not be read gets a grace", () => {
    const rollout = recorded("missing-secret").later(HOUR).redeploy();
    rollout.live = () => forbidden;
    expect(rollout.assess()).toMatchObject({ state: "deploying", recheckAt: expect.any(Number) });
    expect(codes(rollout.later(30 * SECOND).assess().problems)).toEqual(["missing-secret"]);
    expect(rollout.assess().state).toBe("failed");
  });

  it("of a quota that has been raised fails nothing, and the controller is made to try again", () => {
    const rollout = recorded("quota-exceeded")
      .later(5 * SECOND)
      .redeploy();
    rollout.live = () => ({ type: "admission", refusal: null, terminating: false });
    expect(rollout.assess()).toMatchObject({
      state: "deploying",
      problems: [],
      nudges: [{ action: "touch", kind: "ReplicaSet" }],
    });
  });

  it.each(["image-not-found", "image-unauthorized", "crash-loop"])(
    "of %s gets a new pod in place of a failure",
    (name) => {
      const rollout = recorded(name).later(HOUR).redeploy();
      const { uid } = rollout.find("Pod").metadata;
      expect(rollout.assess()).toMatchObject({
        state: "deploying",
        problems: [],
        nudges: [{ action: "replace", uid }],
      });
    },
  );
});

describe("what may still heal", () => {
  it("a missing Secret, until the Job that may make it has finished and it has been looked for again", () => {
    const rollout = recorded("missing-secret");
    const job = runningJob(rollout);
    expect(rollout.assess()).toMatchObject({ state: "deploying", problems: [{ code: "missing-secret" }] });
    job.status.conditions = [{ type: "Complete", status: "True", lastTransitionTime: rollout.time() }];
    rollout.live = () => ({ type: "keys", keys: ["JWT_KEY"] });
    expect(rollout.assess()).toMatchObject({ state: "deploying", problems: [] });
    rollout.live = () => ({ type: "keys", keys: null });
    expect(rollout.later(5 * SECOND).assess().state).toBe("failed");
  });

  it("a missing Secret, while a custom object is not ready", () => {
    const rollout = recorded("missing-secret");
    const status = { conditions: [{ type: "Ready", status: "False" }] };
    rollout.track({ apiVersion: "cert-manager.io/v1", kind: "Certificate", metadata: { name: "jwt" }, status });
    expect(rollout.later(MINUTE).assess().state).toBe("deploying");
  });

  it("but not a Secret that the Job itself lacks", () => {
    const rollout = recorded("missing-secret");
    rollout.find("Pod").metadata.ownerReferences = [{ uid: runningJob(rollout).metadata.uid }];
    expect(rollout.assess()).toMatchObject({ state: "failed", problems: [{ object: "Job/make-keys" }] });
  });

  it("a quota, while pods are terminating", () => {
    const rollout = recorded("quota-exceeded");
    const [answer] = rollout.recorded.values();
    rollout.live = () => ({ ...answer, terminating: true }) as any;
    expect(rollout.later(MINUTE).assess()).toMatchObject({
      state: "deploying",
      problems: [{ code: "quota-exceeded" }],
    });
  });

  it.each(["unschedulable", "missing-claim", "unbound-claim", "missing-service-account"])(
    "%s, for a grace with each deploy",
    (name) => {
      const rollout = recorded(name).redeploy();
      expect(rollout.later(29 * SECOND).assess()).toMatchObject({ state: "deploying", problems: [{}] });
      expect(rollout.later(SECOND).assess().state).toBe("failed");
    },
  );

  it("an unschedulable pod, for as long as an autoscaler is adding a node", () => {
    const rollout = recorded("unschedulable");
    rollout.addEvent(
      rollout.find("Pod"),
      "Normal",
      "TriggeredScaleUp",
      "pod triggered scale-up: [{pool 1->2 (max: 5)}]",
    );
    expect(rollout.later(4 * MINUTE).assess().state).toBe("deploying");
    rollout.addEvent(rollout.find("Pod"), "Normal", "NotTriggerScaleUp", "pod didn't trigger scale-up");
    expect(rollout.assess().state).toBe("failed");
  });

  it("what breaks an hour later, for a grace from when it broke", () => {
    const rollout = recorded("unschedulable").later(HOUR);
    const pod = rollout.find("Pod");
    pod.metadata.creationTimestamp = rollout.time();
    const { state, recheckAt } = rollout.assess();
    expect([state, recheckAt]).toEqual(["deploying", Date.parse(rollout.time()) + 30 * SECOND]);
    expect(rollout.later(30 * SECOND).assess().state).toBe("failed");
  });

  it("but a deploy that is under way ends at its timeout, however new its pods are", () => {
    const rollout = recorded("unschedulable").later(10 * MINUTE);
    rollout.find("Pod").metadata.creationTimestamp = rollout.time();
    expect(rollout.assess().state).toBe("deploying");
    rollout.underWay = true;
    expect(rollout.assess().state).toBe("failed");
  });

  it("a failing readiness probe, as a hint until the timeout", () => {
    const rollout = recorded("readiness-wrong-port");
    rollout.find("Pod").spec.containers[0].ports.push({ containerPort: 9090 });
    expect(rollout.later(5 * MINUTE).assess()).toMatchObject({
      state: "deploying",
      problems: [],
      warnings: [{ code: "probe-failing" }],
    });
    expect(rollout.later(5 * MINUTE).assess()).toMatchObject({
      state: "failed",
      problems: [{ code: "probe-failing" }],
    });
  });
});

describe("crashes", () => {
  function crashed(exits: number) {
    const rollout = recorded("crash-loop");
    const [status] = rollout.find("Pod").status.containerStatuses;
    const terminated = { exitCode: 1, startedAt: rollout.time(), finishedAt: rollout.time() };
    Object.assign(status, { restartCount: exits - 1, state: { terminated } });
    return { rollout, status, terminated };
  }
  function readyDatabase(rollout: Rollout, since: number, probe: boolean) {
    rollout.track({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "db" },
      spec: { containers: [{ name: "db", readinessProbe: probe ? {} : undefined }] },
      status: {
        conditions: [{ type: "Ready", status: "True", lastTransitionTime: rollout.time(since) }],
        containerStatuses: [{ name: "db", ready: true, state: { running: { startedAt: rollout.time(-MINUTE) } } }],
      },
    });
  }

  it("show from the first exit, and end the deploy at the third", () => {
    expect(crashed(1).rollout.assess()).toMatchObject({ state: "deploying", problems: [{ code: "crash" }] });
    expect([2, 3].map((exits) => crashed(exits).rollout.assess().state)).toEqual(["deploying", "failed"]);
  });

  it("are not final while another workload is starting", () => {
    const { rollout } = crashed(5);
    runningJob(rollout);
    expect(rollout.assess().state).toBe("deploying");
  });

  it.each([
    { exits: 3, since: -5 * SECOND, probe: true, state: "failed" },
    { exits: 3, since: 0, probe: true, state: "deploying" },
    { exits: 3, since: -5 * SECOND, probe: false, state: "deploying" },
    { exits: 4, since: -5 * SECOND, probe: false, state: "failed" },
  ])(
    "$exits exits beside a database ready since $since ms (probe: $probe) is $state",
    ({ exits, since, probe, state }) => {
      const { rollout } = crashed(exits);
      readyDatabase(rollout, since, probe);
      expect(rollout.assess().state).toBe(state);
    },
  );

  it("stay failed through the next run's instant of readiness, and heal when it lasts", () => {
    const { rollout, status, terminated } = crashed(3);
    expect(rollout.assess().state).toBe("failed");
    rollout.later(20 * SECOND);
    Object.assign(status, {
      ready: true,
      restartCount: 3,
      lastState: { terminated },
      state: { running: { startedAt: rollout.time() } },
    });
    Object.assign(conditionOf(rollout.find("Pod"), "Ready"), { status: "True", lastTransitionTime: rollout.time() });
    rollout.find("Deployment").status.availableReplicas = 1;
    expect(rollout.assess().state).toBe("failed");
    expect(rollout.later(6 * SECOND).assess()).toMatchObject({ state: "ready", problems: [] });
  });

  it("include the pods that a node turned away and a StatefulSet has deleted", () => {
    const rollout = recorded("every-kind-ready").later(MINUTE);
    const { metadata } = rollout.find("Pod", "db-1");
    rollout.objects = rollout.objects.filter((object) => object.metadata !== metadata);
    const states = ["a", "b", "c"].map((uid) => {
      rollout.addEvent(
        { kind: "Pod", metadata: { ...metadata, uid } },
        "Warning",
        "SysctlForbidden",
        "forbidden sysctl",
      );
      return rollout.assess().state;
    });
    expect(states).toEqual(["deploying", "deploying", "failed"]);
  });

  it("count anew after a long run", () => {
    const { rollout, terminated } = crashed(9);
    terminated.finishedAt = rollout.later(HOUR).time();
    conditionOf(rollout.find("Pod"), "Ready").lastTransitionTime = rollout.time();
    expect(rollout.assess().state).toBe("deploying");
  });
});

describe("waiting for an image", () => {
  function waiting(name = "image-not-found") {
    const rollout = recorded(name);
    rollout.policy.waitForImageMs = 15 * MINUTE;
    return rollout;
  }

  it("outlasts the timeout, tries a new pod now and then, and fails at its own end", () => {
    const rollout = waiting().later(11 * MINUTE);
    expect(rollout.assess()).toMatchObject({
      state: "waiting",
      problems: [{ code: "waiting-for-image" }],
      nudges: [{ action: "replace" }],
    });
    expect(rollout.later(4 * MINUTE).assess()).toMatchObject({
      state: "failed",
      problems: [{ code: "image-not-found" }],
      nudges: [],
    });
  });

  it("goes on between a pod and its replacement", () => {
    const rollout = waiting();
    rollout.objects = rollout.objects.filter(({ kind }) => kind !== "Pod");
    expect(rollout.assess().state).toBe("waiting");
  });

  it("leaves a pod alone while it is pulling", () => {
    const rollout = waiting().later(MINUTE);
    rollout.events.find(({ reason }) => reason === "Pulling").count += 1;
    expect(rollout.assess()).toMatchObject({ state: "waiting", nudges: [] });
  });

  it("never deletes a bare Pod, which nothing would make again", () => {
    const rollout = waiting().later(MINUTE);
    rollout.tracked = [{ apiVersion: "v1", kind: "Pod", ...rollout.find("Pod").metadata }];
    expect(rollout.assess()).toMatchObject({ state: "waiting", nudges: [] });
  });

  it("does not excuse a name that can never be right", () => {
    expect(waiting("image-name-invalid").assess().state).toBe("failed");
  });
});
