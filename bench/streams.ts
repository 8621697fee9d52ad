import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { CountingProxy } from "./counting-proxy";
import { changeInCluster, nameOf } from "./crowd";
import { ms, percentile, type Figure } from "./figures";
import type { Rig } from "./rig";
import type { Server } from "./server";

const STREAMS = 500;
const CHANGES = 20;

function arrival(stream: IncomingMessage, mark: string): Promise<number> {
  let tail = "";
  return new Promise((resolve, reject) => {
    const dropped = (): void => reject(new Error("The server dropped a stream that was being read."));
    stream.once("close", dropped).on("data", function read(chunk: string) {
      tail = tail.slice(-mark.length) + chunk;
      if (!tail.includes(mark)) return;
      stream.off("data", read).off("close", dropped);
      resolve(performance.now());
    });
  });
}

/** Half of the streams follow the list, and half the environment that changes. */
export async function benchStreams(rig: Rig, server: Server, proxy: CountingProxy): Promise<Figure[]> {
  const streams: IncomingMessage[] = [];
  const openUpTo = async (count: number): Promise<number> => {
    while (streams.length < count) {
      const stream = await server.open(
        "GET",
        streams.length % 2 === 0 ? `/events?environment=${nameOf(0)}` : "/events",
      );
      await once(stream.setEncoding("utf8"), "data");
      streams.push(stream);
    }
    await sleep(2000);
    return proxy.openWatches();
  };
  const [forOne, forAll] = [await openUpTo(1), await openUpTo(STREAMS)];

  const delays: number[] = [];
  for (let change = 0; change < CHANGES; change++) {
    const mark = `change-${Date.now()}`;
    const arrivals = Promise.all(streams.map((stream) => arrival(stream, mark)));
    const start = performance.now();
    await changeInCluster(rig, nameOf(0), mark);
    delays.push(...(await arrivals).map((time) => time - start));
    await sleep(500);
  }
  for (const stream of streams) stream.destroy();
  const slow = percentile(delays, 0.95);
  return [
    [`A change reaching ${STREAMS} streams: 95th percentile`, ms(slow), "250 ms", slow <= 250],
    [`Watches for ${STREAMS} streams`, `${forAll}`, `${forOne}, as for one`, forAll <= forOne],
  ];
}
