import { describe, expect, it } from "vitest";
import { assess } from "@/lib/rollout/assess";
import { timeline } from "@/lib/rollout/event";
import { cases } from "@/test/real-node/cases";
import { codes, HOUR, recorded, replay, SECOND } from "./recording";

describe("what the real node reported", () => {
  it.each(cases)("$name ends $ends, and is named", ({ name, ends, code, names }) => {
    const { state, problems, warnings } = recorded(name).assess();
    expect([state, problems[0]?.code]).toEqual([ends, code]);
    for (const word of names) expect(JSON.stringify([problems, warnings])).toContain(word);
    for (const { message, fix } of [...problems, ...warnings]) {
      for (const sentence of [message, fix]) expect(sentence).toMatch(/^(?!.*(undefined|\n)).+[.?…]$/s);
    }
  });

  it.each(cases)("$name is the same a day later", ({ name, ends, code }) => {
    const { state, problems } = recorded(name)
      .later(24 * HOUR)
      .assess();
    expect([state, problems[0]?.code]).toEqual([ends, code]);
  });

  it.each(cases.filter(({ code }) => code))("$name waits for the timeout with --no-fail-fast", ({ name, code }) => {
    const rollout = recorded(name);
    rollout.policy.failFast = false;
    expect(rollout.assess().state).toBe("deploying");
    rollout.now = rollout.startedAt + rollout.policy.timeoutMs;
    expect(rollout.assess()).toMatchObject({
      state: "failed",
      problems: expect.arrayContaining([expect.objectContaining({ code })]),
    });
  });

  it.each(cases.filter(({ code }) => code))("$name still fails when nothing may be looked up", ({ name }) => {
    const rollout = recorded(name);
    rollout.recorded.clear();
    rollout.facts.clear();
    expect(rollout.later(60 * SECOND).assess().state).toBe("failed");
  });

  it.each([
    ["crash-loop", ["deploying", "failed"]],
    ["liveness-kills", ["deploying", "failed"]],
    ["crashes-until-database-is-up", ["deploying", "ready"]],
    ["database-without-probe", ["deploying", "ready"]],
  ])("%s never flaps on its way", (name, expected) => {
    const states: string[] = [];
    for (const rollout of replay(name)) states.push(rollout.assess().state);
    expect(states.filter((state, index) => state !== states[index - 1])).toEqual(expected);
  });
});

describe("a problem", () => {
  it("says the cause in a sentence, with the evidence, the place and the fix", () => {
    const rollout = recorded("missing-secret");
    const field = "spec.template.spec.containers[name=web].env[name=JWT_KEY].valueFrom.secretKeyRef.name";
    Object.assign(rollout.tracked[0]!, { file: "web.yaml", line: 1, lines: { [field]: 21 } });
    expect(rollout.assess().problems).toMatchObject([
      {
        object: "Deployment/web",
        container: "web",
        message: 'web cannot start: Secret "jwt-secret" does not exist.',
        evidence: ['secret "jwt-secret" not found'],
        fix: expect.stringMatching(/^Variable JWT_KEY reads it.*`copy` list/),
        file: "web.yaml",
        line: 21,
      },
    ]);
  });

  it("points at the container when the field is not in the manifest", () => {
    const rollout = recorded("out-of-memory");
    Object.assign(rollout.tracked[0]!, { line: 1, lines: { "spec.template.spec.containers[name=web]": 14 } });
    expect(rollout.assess().problems[0]?.line).toBe(14);
  });

  it("is one for all the pods that have it", () => {
    const { problems, pods } = recorded("three-pods-one-cause").assess();
    expect([problems.length, pods.length]).toEqual([1, 3]);
  });

  it("is given for everything that is missing, and suggests a key that is nearly the same", () => {
    const { problems } = recorded("missing-projected-inputs").assess();
    expect(codes(problems)).toEqual(["missing-key", "missing-secret"]);
    expect(problems[0]?.fix).toContain('Did you mean "site_conf"?');
  });

  it("does not end the deploy before it has been confirmed", () => {
    for (const name of ["missing-secret", "quota-exceeded", "crash-loop", "job-fails"]) {
      expect(assess({ ...recorded(name), facts: new Map() }), name).toMatchObject({
        state: "deploying",
        lookups: [expect.anything()],
      });
    }
  });
});

describe("pods and the timeline", () => {
  it("name a pod's workload, and its state as kubectl does", () => {
    expect(recorded("missing-secret").assess().pods).toMatchObject([
      { workload: "Deployment/web", state: "CreateContainerConfigError", ready: false },
    ]);
    expect(recorded("init-container-fails").assess().pods[0]?.state).toMatch(/^Init:(Error|CrashLoopBackOff)$/);
    expect(recorded("job-with-sidecar").assess().pods).toMatchObject([{ workload: "Job/seed", state: "Completed" }]);
  });

  it("keep the events of a pod that is gone, and leave out other environments'", () => {
    const { events, objects } = recorded("image-not-found");
    const others = recorded("missing-secret").events;
    const entries = timeline(
      [...others, ...events],
      objects.filter(({ kind }) => kind !== "Pod"),
    );
    expect(entries).toHaveLength(events.length);
    const seconds = entries.map(({ time }) => time.slice(0, 19));
    expect(seconds).toEqual(seconds.toSorted());
  });

  it("put a pod's scheduling before its start, though only the scheduler's time has fractions of a second", () => {
    const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "web", uid: "1" } };
    const event = (reason: string, made: string, times: object) => ({
      apiVersion: "v1",
      kind: "Event",
      metadata: { name: `web.${(BigInt(Date.parse(made)) * 1_000_000n).toString(16)}` },
      involvedObject: { kind: "Pod", ...pod.metadata },
      reason,
      ...times,
    });
    const events = [
      event("Started", "2026-01-01T10:00:00.900Z", { firstTimestamp: "2026-01-01T10:00:00Z" }),
      event("Scheduled", "2026-01-01T10:00:00.100Z", { eventTime: "2026-01-01T10:00:00.100000Z" }),
    ];
    expect(timeline(events, [pod]).map(({ reason }) => reason)).toEqual(["Scheduled", "Started"]);
  });
});
