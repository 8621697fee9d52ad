import fc from "fast-check";
import { expect, test } from "vitest";
import { changesCluster, type Change } from "@/lib/model/plan";
import { TestEnvironment } from "@/test/support/environment";
import { configMap, deployment, env, secret, service } from "@/test/support/objects";

const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 4 });
const pairs = fc.dictionary(fc.constantFrom("A", "B", "C"), fc.constantFrom("1", "2"), { noNullPrototype: true });

const shape = fc.record({
  settings: pairs,
  login: maybe(pairs),
  web: maybe(
    fc.record({
      image: fc.constantFrom("web:1", "web:2"),
      variables: pairs,
      strategy: fc.constantFrom("Recreate", "RollingUpdate"),
      replicas: fc.constantFrom(0, 1),
    }),
  ),
  service: maybe(fc.record({ headless: fc.boolean(), port: fc.constantFrom(80, 81) })),
});

const handEdits = {
  image: (name: string) => ["set", "image", `deployment/${name}`, "app=web:debug"],
  variable: (name: string) => ["set", "env", `deployment/${name}`, "BY_HAND=1"],
  scale: (name: string) => ["scale", `deployment/${name}`, "--replicas=2"],
  key: (name: string) => ["patch", `configmap/${name}`, "--type=merge", "-p", '{"data":{"A":"edited","BY_HAND":"1"}}'],
  deletion: (name: string) => ["delete", `service/${name}`],
};

const who = fc.constantFrom(0, 1);
const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ type: fc.constant("deploy" as const), who, shape, resetDrift: fc.boolean() }) },
  {
    weight: 4,
    arbitrary: fc.record({
      type: fc.constant("edit" as const),
      who,
      edit: fc.constantFrom(...Object.values(handEdits)),
    }),
  },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("teardown" as const), who }) },
);

function manifestsOf(name: string, { settings, login, web, service: front }: any) {
  const container = web && { image: web.image, ...env(web.variables), envFrom: [{ configMapRef: { name } }] };
  return [
    configMap(name, settings),
    login && secret(name, login),
    web && deployment(name, container, { strategy: { type: web.strategy }, replicas: web.replicas }),
    front && service(name, { ports: [{ port: front.port }], ...(front.headless && { clusterIP: "None" }) }),
  ].filter(Boolean);
}

/** Each environment's objects, by kind, as kubectl reads them. */
async function snapshot(apps: TestEnvironment[]) {
  const { items } = JSON.parse(await apps[0]!.kubectl("get", "configmaps,secrets,deployments,services", "-o", "json"));
  return apps.map(({ name }) =>
    Object.fromEntries(
      items
        .filter(({ metadata }: any) => metadata.name === name)
        .map(({ kind, metadata, spec, data }: any) => [kind, { uid: metadata.uid, spec, data }]),
    ),
  );
}

function valueAt(object: any, path: string) {
  const segments = path.match(/offshoot\.dev\/\w+|\[[^\]]+\]|[^.[]+/g)!;
  return segments.reduce((value, segment) => {
    const [, key, wanted] = /^\[(\w+)=(.*)\]$/.exec(segment) ?? [];
    return key ? value?.find((item: any) => String(item[key]) === wanted) : value?.[segment];
  }, object);
}

function expectAsPreviewed({ action, fields, kind }: Change, before: any, after: any) {
  if (action === "unchanged") return expect(after).toEqual(before);
  if (action === "delete") return expect(after).toBeUndefined();
  expect(after.uid === before?.uid).toBe(action === "update");
  for (const field of fields.filter(({ after }) => kind !== "Secret" && !JSON.stringify(after).includes("allocated"))) {
    expect([field.path, valueAt(before, field.path) ?? null, valueAt(after, field.path) ?? null]).toEqual([
      field.path,
      field.before,
      field.after,
    ]);
  }
}

function expectAsWritten(live: any, { settings, login, web, service: front }: any, exactly: boolean) {
  const ours = (all: any = {}) =>
    Object.fromEntries(Object.entries(all).filter(([key]) => exactly || (key !== "BY_HAND" && all[key] !== "edited")));
  expect(ours(live.ConfigMap.data)).toEqual(settings);
  expect(
    live.Secret && Object.entries(live.Secret.data ?? {}).map(([key, value]) => [key, atob(value as string)]),
  ).toEqual(login && Object.entries(login).sort());
  expect(
    live.Service && { headless: live.Service.spec.clusterIP === "None", port: live.Service.spec.ports[0].port },
  ).toEqual(front);
  const spec = live.Deployment?.spec;
  const container = spec?.template.spec.containers[0];
  const variables = ours(Object.fromEntries((container?.env ?? []).map(({ name, value }: any) => [name, value])));
  expect(spec && { image: container.image, variables, strategy: spec.strategy.type, replicas: spec.replicas }).toEqual(
    web,
  );
}

const seeds = process.env.OFFSHOOT_TEST_SEEDS?.split(",").map(Number) ?? [1, 2, 3];

test.concurrent.for(seeds)(
  "any sequence of deploys, hand edits and teardowns ends as previewed (seed %i)",
  { timeout: 400_000 },
  async (seed) => {
    const first = await new TestEnvironment().share();
    const apps = [first, await new TestEnvironment().share(first.namespace)];
    let state = await snapshot(apps);
    for (const next of fc.sample(step, { seed, numRuns: 25 })) {
      const app = apps[next.who]!;
      const before = state;
      if (next.type === "edit") {
        await app
          .kubectl(...next.edit(app.name))
          .catch((error) => expect(error.message).toMatch(/not found|no objects passed/));
        state = await snapshot(apps);
      } else if (next.type === "teardown") {
        if (await app.record()) await app.teardown();
        state = await snapshot(apps);
        expect(state[next.who]).toEqual({});
      } else {
        const manifests = manifestsOf(app.name, next.shape);
        const options = { replace: true, resetDrift: next.resetDrift };
        const plan = await app.plan(manifests, options);
        await app.deploy(manifests, options, { digest: plan.digest });
        state = await snapshot(apps);
        for (const change of plan.changes)
          expectAsPreviewed(change, before[next.who]![change.kind], state[next.who]![change.kind]);
        expectAsWritten(state[next.who], next.shape, next.resetDrift);
        expect((await app.plan(manifests, options)).changes.filter(changesCluster)).toEqual([]);
      }
      expect(state[1 - next.who]).toEqual(before[1 - next.who]);
    }
    for (const app of apps) if (await app.record()) await app.teardown("applied");
  },
);
