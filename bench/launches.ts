import pLimit from "p-limit";
import { launch, SHARED_NAMESPACE, startCrowdServer, totalOf } from "./crowd";
import { printTable, type Figure } from "./figures";
import { timeLists } from "./lists";
import { benchMemory } from "./memory";
import { until, type Rig } from "./rig";

/** One server launches `size` environments, eight at a time, and is measured just afterwards. */
export async function benchLaunches(rig: Rig, size: number, cycles: number): Promise<void> {
  await rig.cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: SHARED_NAMESPACE } });
  const server = await startCrowdServer(rig.folder, rig.kubeconfig);
  const figures: Figure[] = [];
  try {
    const start = performance.now();
    await pLimit(8).map(Array.from({ length: size }), async (_, index) => {
      if (index % 250 === 0) console.error(`Launch ${index + 1} of ${size}: ${Math.round(server.megabytes().now)} MB`);
      await launch(server, index, "applied");
    });
    await until("every environment to be ready", async () => (await totalOf(server, "status=ready")) >= size, 1000);
    const { now, peak } = server.megabytes();
    figures.push(
      ["Until all are ready", `${Math.round((performance.now() - start) / 1000)} s`],
      ["The server's processor time for each", `${Math.round((server.cpuSeconds() * 1000) / size)} ms`],
      ["Memory just afterwards", `${Math.round(now)} MB`, "400 MB", now < 400],
      ["Memory at its highest", `${Math.round(peak)} MB`, "400 MB", peak < 400],
      ...(await timeLists(server)),
    );
    figures.push(...(await benchMemory(server, cycles)));
  } finally {
    printTable(`${size.toLocaleString("en")} launches`, figures);
    await server.stop();
  }
}
