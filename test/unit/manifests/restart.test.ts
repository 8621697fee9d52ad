import { expect, it, vi } from "vitest";
import { DrawLog } from "@/lib/manifests/generated/draws";
import type { Lookups } from "@/lib/manifests/helm/api-proxy";
import { renderChart } from "@/lib/manifests/helm/render";
import { renderMemory } from "@/lib/manifests/memory";
import { chartText } from "@/test/support/charts";

it("a chart that is started again after it wrote its output gives each hook once", { timeout: 120_000 }, async () => {
  const run = renderMemory.run.bind(renderMemory);
  vi.spyOn(renderMemory, "run").mockImplementationOnce((waiter, step) =>
    run(waiter, step).then(() => run(waiter, step)),
  );
  const hook = "{apiVersion: batch/v1, kind: Job, metadata: {name: seed, annotations: {helm.sh/hook: post-install}}}";
  const files = new Map([
    ["Chart.yaml", Buffer.from(chartText("shop"))],
    ["templates/seed.yaml", Buffer.from(hook)],
  ]);
  const rendered = await renderChart(
    {
      chart: { shown: "shop", files, subcharts: [], packed: false },
      releaseName: "shop",
      namespace: "shop",
      values: [],
      flags: [],
    },
    { isUpgrade: false, revision: 1, lookups: {} as Lookups, log: new DrawLog() },
    {},
  );
  expect(rendered.map(({ path }) => path)).toEqual(["shop/templates/seed.yaml"]);
});
