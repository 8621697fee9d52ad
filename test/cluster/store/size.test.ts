import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { limits } from "@/lib/model/limits";
import { limitCitedLines, recordSizeBlockers } from "@/lib/store/record-size";
import { installation } from "@/test/cluster/live/setup";
import { toStored } from "@/lib/operations/deploy/stored-manifest";
import { scenario, testContext } from "@/test/support/environment";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMap, deployment, pod } from "@/test/support/objects";
import { head, operation } from "@/test/unit/live/heads";

/** As long as Kubernetes allows, and random, so that compression gains the least. */
const longName = () => Array.from(randomBytes(253), (byte) => (byte % 36).toString(36)).join("");

const longPath = () => Array.from({ length: 16 }, longName).join("/");

const entries = (length: number, namespace = "shop") =>
  Array.from({ length }, () => ({
    apiVersion: "batch/v1",
    kind: "Job",
    namespace,
    name: longName(),
    uid: randomUUID(),
  }));

const decisionsOf = (inventory: ReturnType<typeof entries>) =>
  inventory.map((entry) => ({ entry, manifest: { file: `${entry.name}.yaml`.slice(-40) } as any }));

describe("the record", () => {
  test("of the most objects with the longest names is admitted, stored whole and listed", async (context) => {
    const server = await installation(context).start({ server: true });
    const name = uniqueName();
    const objects = entries(limits.objects, name);
    const decisions = decisionsOf(objects);
    expect(recordSizeBlockers(decisions, [], [])).toEqual([]);

    let line = 0;
    const cited = () => [
      `spec.template.spec.containers[${randomInt(3)}].env[${randomInt(40)}]`,
      (line += randomInt(9)),
    ];
    const tracked = limitCitedLines(
      decisions.map(({ entry, manifest }) => ({
        ...entry,
        file: manifest.file,
        line,
        lines: Object.fromEntries(Array.from({ length: 30 }, cited)),
        finished: "succeeded" as const,
      })),
    );
    expect([tracked[1000]?.lines, tracked.at(-1)?.lines]).toEqual([expect.any(Object), undefined]);
    const run = () => ({ checksum: randomBytes(32).toString("hex"), startedAt: new Date().toISOString() });
    const consents = objects.flatMap((job) => [`--adopt Job/${job.name}`, `--replace Job/${job.name}`]);
    const earlier = () => entries(50).map((job) => `--replace Job/${job.name}`);
    const record = {
      ...head({ name, namespace: name, resumption: { consents }, rollout: { ...head().rollout, tracked } }),
      operations: Array.from({ length: 10 }, (_, n) =>
        operation({ id: `${n}`, outcome: "ready", consents: earlier() }),
      ),
      inventory: objects.map((entry) => ({ ...entry, adopted: true, run: run() })),
    };
    await server.store.key();
    await server.store.create(record);
    expect(await server.store.read(name)).toEqual(record);
    await eventually(async () => expect(await server.row(name)).toMatchObject({ status: "ready" }));

    await server.store.update(name, () => ({ ...head({ name }), inventory: [] }));
    const stored = await kubectl(["-n", server.store.namespace, "get", `configmap/offshoot-env-${name}`, "-o", "json"]);
    expect(JSON.parse(stored)).not.toHaveProperty("binaryData");
    expect((await server.store.read(name))?.inventory).toEqual([]);
  });

  test("of Deployments whose containers and variables have the longest names is stored", async ({ onTestFinished }) => {
    const { store } = testContext();
    const name = uniqueName();
    const container = () => ({
      name: longName().slice(0, 63),
      image: "web:1",
      env: Array.from({ length: 4 }, () => ({
        name: longName(),
        valueFrom: { secretKeyRef: { name: "a", key: "a" } },
      })),
    });
    const inventory = entries(limits.objects, name).map((entry) => ({
      ...entry,
      apiVersion: "apps/v1",
      kind: "Deployment",
    }));
    expect(recordSizeBlockers(decisionsOf(inventory), [], [])).toEqual([]);
    const tracked = limitCitedLines(
      inventory.map((entry) => {
        const object = deployment(
          entry.name,
          {},
          { template: pod("web", {}, { containers: [1, 2, 3].map(container) }) },
        );
        const { file, line, lines } = toStored({ object, file: "web.yaml", lineOf: () => randomInt(1e5) });
        return { ...entry, file, line, lines };
      }),
    );
    expect(Object.keys(tracked[0]!.lines!)).toHaveLength(18);
    await store.key();
    onTestFinished(async () => void (await store.records.update(name, () => undefined)));
    await store.create({ ...head({ name, namespace: name, rollout: { ...head().rollout, tracked } }), inventory });
    expect((await store.read(name))?.rollout.tracked).toHaveLength(limits.objects);
  });

  test("has room for a deploy that renames every one of the most objects", () => {
    const named = (prefix: string) =>
      entries(limits.objects).map((entry, n) => ({ ...entry, name: `${prefix.repeat(80)}-${n}` }));
    const removals = named("old").map((entry) => ({ entry, does: "delete" as const }));
    expect(recordSizeBlockers(decisionsOf(named("new")), removals, [])).toEqual([]);
  });

  scenario("that a deploy would overfill is a blocker, before anything is written", async ({ app }) => {
    const objects = Array.from({ length: 250 }, (_, n) => configMap(`settings-${n}`));
    const files = objects.map((object) => ({ path: `${longPath()}.yaml`, text: JSON.stringify(object) }));
    expect((await app.refusal([], {}, { files })).problems).toMatchObject([{ code: "record-too-large" }]);
    expect(await app.record()).toBeUndefined();
  });
});
