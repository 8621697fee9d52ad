import { startFaultProxy } from "@/test/support/fault-proxy";
import type { Rig } from "./rig";

export interface CountingProxy {
  /** Leads through the proxy. */
  kubeconfig: string;
  /** Each request since the last call, as its method, or WATCH, and its path. */
  takeRequests(): string[];
  openWatches(): number;
  stop(): Promise<void>;
}

/** Passes every request on to the sandbox's API server, and counts. */
export async function startCountingProxy(rig: Rig): Promise<CountingProxy> {
  const requests: string[] = [];
  let watches = 0;
  const { kubeconfig, stop } = await startFaultProxy(({ method, path, isWatch, onClose, pass }) => {
    requests.push(`${isWatch ? "WATCH" : method} ${path}`);
    if (isWatch) {
      watches++;
      onClose(() => watches--);
    }
    pass();
  }, rig.kubeconfig);
  return { kubeconfig, stop, takeRequests: () => requests.splice(0), openWatches: () => watches };
}
