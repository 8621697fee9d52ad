import { it } from "vitest";
import { Projects } from "@/lib/config/projects";
import { storeMeasurement } from "@/lib/controllers/usage/daily-totals";
import { connect } from "@/lib/kube/cluster";
import { UsageCache } from "@/lib/live/usage-cache";
import type { Installation } from "@/lib/operations/context";
import { indexOver } from "@/lib/operations/indexed";
import { directOffshoot } from "@/lib/service/offshoot";
import { Store } from "@/lib/store/store";
import { site } from "@/test/cluster/faults/site";
import { eventually } from "@/test/support/kubectl";
import { HOUR, running } from "@/test/unit/usage/days";

it("each cluster's totals have its prices, and those of one that is down are last known or said to be missing", async (test) => {
  const at = await site(test);
  const prices = (currency: string) => `{currency: ${currency}, coreHour: 2, memoryGiBHour: 0, storageGiBMonth: 0}`;
  const config = `prices: ${prices("USD")}\nclusters: {eu: {context: eu, prices: ${prices("EUR")}}}\n`;
  const projects = await Projects.load(at.cli.write("clusters.yaml", config));
  let isDown = false;
  const proxy = await at.proxy((exchange) => (isDown ? exchange.reset() : exchange.pass()));

  // A control namespace behind a proxy is all that a report sees of another cluster.
  async function member(namespace: string, clusterName?: string, kubeconfig?: string) {
    const cluster = connect({ kubeconfig });
    test.onTestFinished(() => cluster.transport.close());
    const installation = {
      clusterName,
      cluster,
      store: new Store(cluster, namespace),
      projects,
      clock: Date,
      served: false,
    };
    const to = Math.floor(Date.now() / 1000);
    const times = { from: to - HOUR, to };
    await storeMeasurement(installation.store.usage, { ...times, spans: [{ reading: running("shop"), ...times }] });
    return installation;
  }
  function watched(installation: Installation) {
    const index = indexOver(installation, {});
    test.onTestFinished(() => index.stop());
    index.start();
    const cache = new UsageCache(installation.cluster.until(at.signal), installation.store, index);
    return { ...installation, index, cache, served: true };
  }
  const over = (all: Installation[]) =>
    directOffshoot({ ...all[0]!, fleet: { all: () => all } }, { name: "ops" }, at.signal);
  const members = [await member(at.control), await member(at.shared, "eu", proxy.kubeconfig)];
  const served = members.map(watched);
  for (const { cache } of served) await cache.isListed(at.signal, 90_000);
  const [direct, server] = [over(members), over(served)];

  const groups = [
    { name: "default", cost: { USD: 2 } },
    { name: "eu", cost: { EUR: 2 } },
  ];
  await eventually(async () => test.expect((await direct.usage({ by: "cluster" })).groups).toMatchObject(groups));
  test.expect((await server.usage({ cluster: "eu" })).total.cost).toEqual({ EUR: 2 });
  await test.expect(server.usage({ cluster: "us" })).rejects.toMatchObject({ code: "unknown-cluster" });

  isDown = true;
  proxy.resetAll();
  await eventually(async () =>
    test
      .expect(await server.usage({ by: "cluster" }))
      .toMatchObject({ groups, clusters: [{}, { totals: "lastKnown" }] }),
  );
  await eventually(async () =>
    test
      .expect(await direct.usage({}))
      .toMatchObject({ total: { coreHours: 1 }, clusters: [{}, { totals: "missing" }] }),
  );
});
