import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { kubectl } from "./kubectl";

/** A copy of the tests' kubeconfig, changed by `edit`. */
export async function kubeconfigWith(edit: (config: any) => void) {
  const config = JSON.parse(await kubectl(["config", "view", "--minify", "--flatten", "-o", "json"]));
  edit(config);
  const folder = await mkdtemp(join(tmpdir(), "offshoot-kubeconfig-"));
  const path = join(folder, "kubeconfig");
  await writeFile(path, JSON.stringify(config), { mode: 0o600 });
  return { path, remove: () => rm(folder, { recursive: true, force: true }) };
}

/** A TCP proxy on loopback in front of the real API server, and a kubeconfig that leads through it. */
export async function startProxy() {
  const sockets = new Set<Socket>();
  let mode: "open" | "cut" | "silent" = "open";
  let target: URL;
  const hold = (socket: Socket) => {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  };
  const server = createServer((client) => {
    hold(client);
    if (mode === "cut") client.resetAndDestroy();
    if (mode !== "open") return;
    const upstream = hold(connect(Number(target.port), target.hostname));
    client.pipe(upstream).pipe(client);
    client.on("close", () => upstream.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const kubeconfig = await kubeconfigWith(({ clusters: [{ cluster }] }) => {
    target = new URL(cluster.server);
    cluster.server = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  const cut = () => {
    mode = "cut";
    for (const socket of sockets) socket.destroy();
  };

  return {
    kubeconfig: kubeconfig.path,
    /** Resets every connection, and each new one. */
    cut,
    /** Passes nothing on and closes nothing, as a dropped VPN does. These connections stay dead. */
    silence() {
      mode = "silent";
      for (const socket of sockets) socket.unpipe().pause();
    },
    restore() {
      mode = "open";
    },
    async stop() {
      cut();
      server.close();
      await kubeconfig.remove();
    },
  };
}
