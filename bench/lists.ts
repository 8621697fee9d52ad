import { setTimeout as sleep } from "node:timers/promises";
import type { CountingProxy } from "./counting-proxy";
import { ms, percentile, timed, type Figure } from "./figures";
import type { Server } from "./server";

const queries = [
  "",
  "sort=name",
  "sort=status",
  "status=ready",
  "selector=team%3Dteam-7",
  `selector=${encodeURIComponent("tier in (web),team!=team-1")}`,
  "q=checkout",
  "q=ticket-42",
  "q=no-such-words",
];
const ROUNDS = 60;

export async function benchLists(server: Server, proxy: CountingProxy): Promise<Figure[]> {
  const times: number[] = [];
  let largest = 0;
  proxy.takeRequests();
  const busyMs = await timed(async () => {
    for (const query of Array.from({ length: ROUNDS }, () => queries).flat()) {
      let answer = "";
      times.push(await timed(async () => (answer = await server.call("GET", `/environments?${query}`))));
      largest = Math.max(largest, Buffer.byteLength(answer));
    }
  });
  const busy = proxy.takeRequests();
  // A server has timers too. What it also asks when nobody calls it is not the list's doing.
  await sleep(Math.max(busyMs, 30_000));
  const idle = new Set(proxy.takeRequests());
  const caused = busy.filter((request) => !idle.has(request));
  const slow = percentile(times, 0.95);
  return [
    [`List, filter or search: 95th percentile of ${times.length}`, ms(slow), "50 ms", slow <= 50],
    ["The largest answer", `${Math.round(largest / 1000)} kB`, "100 kB", largest < 100_000],
    ["Requests to the cluster, timers apart", [caused.length, ...new Set(caused)].join(" "), "0", caused.length === 0],
  ];
}
