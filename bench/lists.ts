import { setTimeout as sleep } from "node:timers/promises";
import type { CountingProxy } from "./counting-proxy";
import { ms, percentile, timed, type Figure } from "./figures";
import type { Server } from "./server";

const queries = [
  "",
  "sort=name",
  "sort=status",
  "status=ready",
  "selector=team%3Dteam-17",
  `selector=${encodeURIComponent("tier in (web),team!=team-11")}`,
  "q=checkout",
  "q=ticket-0042",
  "q=no-such-words",
];
const ROUNDS = 60;
/** Longer than the pause of any timer that asks the cluster often. */
const IDLE_MS = 21_000;

export async function timeLists(server: Server): Promise<Figure[]> {
  const times: number[] = [];
  let largest = 0;
  for (const query of Array.from({ length: ROUNDS }, () => queries).flat()) {
    let answer = "";
    times.push(await timed(async () => (answer = await server.call("GET", `/environments?${query}`))));
    largest = Math.max(largest, Buffer.byteLength(answer));
  }
  const slow = percentile(times, 0.95);
  return [
    [`List, filter or search: 95th percentile of ${times.length}`, ms(slow), "50 ms", slow <= 50],
    ["The largest answer", `${Math.round(largest / 1000)} kB`, "100 kB", largest < 100_000],
  ];
}

export async function benchLists(server: Server, proxy: CountingProxy): Promise<Figure[]> {
  proxy.takeRequests();
  const figures = await timeLists(server);
  const busy = proxy.takeRequests();
  // A server has timers too. What it also asks when nobody calls it is not the list's doing.
  const before = server.cpuSeconds();
  await sleep(IDLE_MS);
  const idle = new Set(proxy.takeRequests());
  // Watches are renewed, and usage is stored, less often than that.
  const caused = busy.filter((request) => !idle.has(request) && !/^WATCH|offshoot-usage-/.test(request));
  return [
    ...figures,
    [
      "Requests to the cluster, timers apart",
      [caused.length, ...caused.slice(0, 1)].join(" "),
      "0",
      caused.length === 0,
    ],
    ["Share of a core while nobody calls", `${(((server.cpuSeconds() - before) * 1e5) / IDLE_MS).toFixed(1)}%`],
  ];
}
