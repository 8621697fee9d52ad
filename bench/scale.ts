import { startCountingProxy } from "./counting-proxy";
import { startCrowdServer, totalOf } from "./crowd";
import { printTable, type Figure } from "./figures";
import { benchLists } from "./lists";
import { benchPages } from "./page";
import { until, type Rig } from "./rig";
import { benchStreams } from "./streams";

/** One server, started on a cluster that has `size` environments, through all that follows. */
export async function benchScale(rig: Rig, size: number): Promise<void> {
  const goal = size > 5000 ? { seconds: 30, megabytes: 1000 } : { seconds: 15, megabytes: 400 };
  const memory = (work: string, megabytes: number): Figure => {
    return [work, `${Math.round(megabytes)} MB`, `${goal.megabytes} MB`, megabytes < goal.megabytes];
  };
  const proxy = await startCountingProxy(rig);
  const start = performance.now();
  const server = await startCrowdServer(rig.folder, proxy.kubeconfig);
  const figures: Figure[] = [];
  try {
    await until("the server", async () => (await fetch(new URL("/readyz", server.link))).ok, 50);
    const seconds = (performance.now() - start) / 1000;
    figures.push(
      ["From the server's start to /readyz", `${seconds.toFixed(1)} s`, `${goal.seconds} s`, seconds <= goal.seconds],
      ["Its processor time until then", `${server.cpuSeconds().toFixed(1)} s`],
      memory("Memory when it is ready", server.megabytes().now),
    );
    const well = (await totalOf(server, "status=ready")) + (await totalOf(server, "status=sleeping"));
    if (well !== size) throw new Error(`Only ${well} of ${size} environments are listed as ready or sleeping.`);
    console.error("Lists, pages and streams");
    figures.push(...(await benchLists(server, proxy)));
    figures.push(...(await benchPages(rig, server, size)));
    figures.push(...(await benchStreams(rig, server, proxy)));
    figures.push(memory("Memory at its highest in the whole run", server.megabytes().peak));
  } finally {
    printTable(`${size.toLocaleString("en")} environments`, figures);
    await server.stop();
    await proxy.stop();
  }
}
