import { startCountingProxy } from "./counting-proxy";
import { launchCrowd, startCrowdServer, totalOf } from "./crowd";
import { printTable, type Figure } from "./figures";
import { benchLists } from "./lists";
import { benchMemory } from "./memory";
import { benchPage } from "./page";
import { until, type Rig } from "./rig";
import { benchStreams } from "./streams";

/** One server, started on a cluster that has `size` environments, through all that follows. */
export async function benchScale(rig: Rig, size: number, cycles: number): Promise<void> {
  await launchCrowd(rig, size);
  const proxy = await startCountingProxy(rig);
  const start = performance.now();
  const server = await startCrowdServer(rig, proxy.kubeconfig);
  const figures: Figure[] = [];
  try {
    await until("the server", async () => (await fetch(new URL("/readyz", server.link))).ok, 50);
    const seconds = (performance.now() - start) / 1000;
    const { now } = server.megabytes();
    figures.push(["From the server's start to /readyz", `${seconds.toFixed(1)} s`, "15 s", seconds <= 15]);
    figures.push(["Memory when it is ready", `${Math.round(now)} MB`, "400 MB", now < 400]);
    await until("every environment to be listed as ready", async () => (await totalOf(server, "status=ready")) >= size);
    console.error("Lists, streams and the page");
    figures.push(...(await benchLists(server, proxy)));
    figures.push(...(await benchStreams(rig, server, proxy)));
    figures.push(...(await benchPage(rig, server, size)));
    figures.push(...(await benchMemory(server, cycles)));
  } finally {
    printTable(`${size.toLocaleString("en")} environments`, figures);
    await server.stop();
    await proxy.stop();
  }
}
