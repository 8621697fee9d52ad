import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { askRaw, forwardedHeaders, ingressFor, TRAEFIK_GATE } from "@/test/support/gate";
import { startTeam, type Team } from "@/test/support/identity/team";
import { startCountingProxy } from "./counting-proxy";
import { percentile, printTable } from "./figures";
import { toYaml } from "./manifests";
import type { Rig } from "./rig";
import { serverCommand } from "./server";

const ENVIRONMENTS = 100;
const RATE = 5000;
/** A paced load needs spare connections for its bursts. Without a pause, more would only add their own queue. */
const CONNECTIONS = { paced: 32, unpaced: 4 };
const RUN_MS = 10_000;

/** For each environment, a member's request with a cookie and a test's with a token, as Traefik would pass them on. */
async function prepareRequests(team: Team): Promise<Buffer[]> {
  const session = await team.signIn("tester");
  const names = Array.from({ length: ENVIRONMENTS }, (_, index) => `gate-${index}`);
  const all = await pLimit(4).map(names, async (name) => {
    const { url } = await team.admin.json("POST", "/deploys?wait=ready", { name, project: "gate", branch: "main" });
    const { token } = await team.admin.json("POST", `/environments/${name}/shares`, {});
    const { location = "" } = (await askRaw(team.inner, `/enter?rd=${url}`, session.headers)).headers;
    const { cookie } = await askRaw(team.inner, "/gate", forwardedHeaders(location));
    const common = { host: "offshoot", accept: "*/*", ...forwardedHeaders(`${url}/assets/app.js?v=1`) };
    return [{ cookie }, { "x-offshoot-token": token }].map((proof) => {
      const lines = Object.entries({ ...common, ...proof }).map(([key, value]) => `${key}: ${value}\r\n`);
      return Buffer.from(`GET /gate HTTP/1.1\r\n${lines.join("")}\r\n`);
    });
  });
  return all.flat();
}

/**
 * Gives each answer's time. With a `rate`, requests come at that rate and a wait for a free connection counts. Without,
 * each connection asks again at once. Bare sockets, since an HTTP client would cost more than the server.
 */
async function load(port: number, requests: Buffer[], rate?: number): Promise<number[]> {
  const times: number[] = [];
  const waiting: number[] = [];
  const askedAt = new Map<Socket, number>();
  const sockets = Array.from({ length: rate ? CONNECTIONS.paced : CONNECTIONS.unpaced }, () =>
    connect({ host: "127.0.0.1", port, noDelay: true }),
  );
  await Promise.all(sockets.map((socket) => once(socket, "connect")));
  const idle = [...sockets];
  let [sent, offered, refused] = [0, 0, 0];
  function dispatch(): void {
    for (let socket; (!rate || waiting.length > 0) && (socket = idle.shift());) {
      askedAt.set(socket, waiting.shift() ?? performance.now());
      socket.write(requests[sent++ % requests.length] ?? "");
    }
  }
  for (const socket of sockets) {
    socket.on("data", (answer) => {
      times.push(performance.now() - (askedAt.get(socket) ?? 0));
      if (answer.toString("latin1", 9, 12) !== "200") refused++;
      idle.push(socket);
      dispatch();
    });
  }
  for (const start = performance.now(); performance.now() - start < RUN_MS; await sleep(1)) {
    const now = performance.now();
    for (; offered < ((now - start) * (rate ?? 0)) / 1000; offered++) waiting.push(now);
    dispatch();
  }
  for (const socket of sockets) socket.destroy();
  if (refused > 0) throw new Error(`The gate refused ${refused} requests.`);
  return times;
}

/** The same load on a Node server that only answers 200, which is as near as the gate could come on this machine. */
async function floorOf(requests: Buffer[]): Promise<number> {
  const script = `const server = http.createServer((_, response) => response.writeHead(200, { "content-length": 0 }).end());
    server.listen(0, "127.0.0.1", () => console.log(server.address().port));`;
  const bare = spawn(process.execPath, ["-e", script], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const port = Number(String(await once(bare.stdout, "data")));
    await load(port, requests, RATE);
    return percentile(await load(port, requests, RATE), 0.95);
  } finally {
    bare.kill();
  }
}

/** Of all the process's threads. Linux counts it in hundredths of a second. */
function processorSeconds(pid: number | undefined): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /, "").split(" ").slice(11, 13);
  return (Number(user) + Number(system)) / 100;
}

export async function benchGate(rig: Rig): Promise<void> {
  const manifests = "gate-app.yaml";
  await writeFile(join(rig.folder, manifests), toYaml([ingressFor(["${HOST}", "/"])]));
  const gate = { source: { directory: rig.folder }, manifests, url: "https://${ENVIRONMENT}.review.example.com" };
  const proxy = await startCountingProxy(rig);
  const team = await startTeam({
    accounts: { tester: { email: "tester@example.com", groups: ["qa"] } },
    settings: () => ({ gate: TRAEFIK_GATE, roles: { viewer: { groups: ["qa"] } }, projects: { gate } }),
    env: { KUBECONFIG: proxy.kubeconfig, OFFSHOOT_NAMESPACE: "bench-gate" },
    command: serverCommand(),
  });
  try {
    const requests = await prepareRequests(team);
    const port = Number(new URL(team.inner).port);
    // The watches of the launches' events stay open for 30 s.
    await sleep(35_000);
    // The first request to each environment is stored as its use, and the next a minute later.
    await load(port, requests, RATE);
    proxy.takeRequests();
    const paced = await load(port, requests, RATE);
    const before = processorSeconds(team.server.child.pid);
    const unpaced = await load(port, requests);
    const [most, usual] = [unpaced.length, percentile(unpaced, 0.95)];
    const perCore = Math.round(most / (processorSeconds(team.server.child.pid) - before));
    const busy = proxy.takeRequests();
    // Long enough for the slowest timer, which stores the usage once a minute.
    await sleep(65_000);
    const idle = new Set(proxy.takeRequests());
    // A watch is opened again when the API server ends it, which is too seldom to show in the idle time.
    const caused = busy.filter((request) => !idle.has(request) && !request.startsWith("WATCH"));
    const [slow, perSecond] = [percentile(paced, 0.95), Math.round((most * 1000) / RUN_MS)];
    printTable(`The gate, with ${ENVIRONMENTS} environments`, [
      ["Answers a second, asked without a pause", `${perSecond}`, `${RATE}`, perSecond >= RATE],
      ["Their 95th percentile", `${usual.toFixed(2)} ms`, "2 ms", usual < 2],
      ["Answers for each second of the server's processor time", `${perCore}`, `${RATE}`, perCore >= RATE],
      [`95th percentile of ${paced.length}, at ${RATE} a second`, `${slow.toFixed(2)} ms`, "2 ms", slow < 2],
      ["The same for a server that only answers 200", `${(await floorOf(requests)).toFixed(2)} ms`],
      [
        "Requests to the cluster, timers and watches apart",
        [caused.length, ...new Set(caused)].join(" "),
        "0",
        caused.length === 0,
      ],
      ["The machine's load average", loadavg()[0]?.toFixed(1) ?? ""],
    ]);
  } finally {
    await team.stop();
    await proxy.stop();
  }
}
