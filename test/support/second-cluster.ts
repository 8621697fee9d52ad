import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSandbox } from "@/lib/sandbox/sandbox";
import { startFaultProxy } from "./fault-proxy";

/** Another sandbox. `kubeconfig` leads to it through a proxy, which can cut it off, and `direct` does not. */
export async function startSecondCluster() {
  const directory = await mkdtemp(join(tmpdir(), "offshoot-second-"));
  const sandbox = await startSandbox({ directory, throwaway: true });
  let state: "up" | "down" | "silent" = "up";
  const proxy = await startFaultProxy(
    (exchange) => (state === "up" ? exchange.pass() : state === "down" && exchange.reset()),
    sandbox.kubeconfig,
  );
  return {
    kubeconfig: proxy.kubeconfig,
    direct: sandbox.kubeconfig,
    become(next: typeof state) {
      state = next;
      if (next !== "up") proxy.resetAll();
    },
    async stop() {
      await proxy.stop();
      await sandbox.stop();
      await rm(directory, { recursive: true, force: true });
    },
  };
}
