import { once } from "node:events";
import { mkdir, readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "@/lib/kube/cluster";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import { etcdVariables } from "@/lib/programs/installed";
import type { SandboxCredentials, KeyPair } from "./credentials";
import { startDaemon, type Daemon } from "./daemon";
import { writePrivately } from "./data-folder";
import { freePort } from "./ports";

export const servers = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"] as const;

export interface ControlPlaneOptions {
  directory: string;
  programs: Record<(typeof servers)[number], string>;
  credentials: SandboxCredentials;
  preferredPort?: number;
  throwaway?: boolean;
  signal?: AbortSignal;
}

type Flags = Record<string, string | number | boolean>;

const START_MS = 180_000;

async function isHealthy(etcd: string, files: KeyPair): Promise<boolean> {
  const [cert, key] = await Promise.all([readFile(files.cert), readFile(files.key)]);
  const request = get(`${etcd}/health`, { ca: cert, cert, key, agent: false, signal: AbortSignal.timeout(5000) });
  const [response] = (await once(request, "response")) as [IncomingMessage];
  return (await text(response)).includes('"true"');
}

/** A real etcd, API server, controller manager and scheduler, on loopback. */
export class ControlPlane {
  readonly kubeconfig: string;
  port = 0;
  etcdUrl = "";
  private readonly logs: string;
  private readonly daemons: Daemon[] = [];

  private constructor(private readonly options: ControlPlaneOptions) {
    this.kubeconfig = join(options.directory, "credentials", "kubeconfig");
    this.logs = join(options.directory, "logs");
  }

  /** Starts etcd and the API server. The rest waits for `startControllers`. */
  static async start(options: ControlPlaneOptions): Promise<{ plane: ControlPlane; serving: KeyPair }> {
    for (let attempt = 1; ; attempt++) {
      const plane = new ControlPlane(options);
      try {
        return { plane, serving: await plane.startServers() };
      } catch (error) {
        await plane.stop();
        // Another program took a port between our check and the server's start.
        const portTaken = isOffshootError(error) && String(error.cause).includes("address already in use");
        if (attempt === 3 || !portTaken) throw error;
      }
    }
  }

  /** Resolves if one of the servers ends by itself. */
  failed(): Promise<OffshootError> {
    return Promise.race(this.daemons.map((daemon) => daemon.failed));
  }

  /** Only etcd holds anything. The API server would wait a minute for its watches to end. */
  async stop(): Promise<void> {
    const [etcd, ...stateless] = this.daemons;
    await Promise.all(stateless.map((daemon) => daemon.stop()));
    await etcd?.stop(this.options.throwaway ? 0 : 3000);
  }

  /** Asks until there is an answer, unless a server ends or time runs out. */
  async until<T>(what: string, ask: () => Promise<T | undefined | false>): Promise<T> {
    const failed = this.failed().then((error) => Promise.reject(error));
    failed.catch(() => undefined);
    for (const deadline = Date.now() + START_MS; Date.now() < deadline;) {
      const answer = await Promise.race([failed, ask().catch(() => undefined)]);
      if (answer) return answer;
      await sleep(100, undefined, { signal: this.options.signal });
    }
    throw new OffshootError({
      class: "unavailable",
      code: "sandbox-slow",
      message: `The sandbox's ${what} was not ready within ${START_MS / 60_000} minutes.`,
      fix: `Read the logs in ${this.logs}, or start with an empty data folder.`,
    });
  }

  private run(name: (typeof servers)[number], flags: Flags, variables?: object): void {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    this.daemons.push(startDaemon(this.options.programs[name], args, this.logs, variables));
  }

  private async startServers(): Promise<KeyPair> {
    const { credentials, preferredPort } = this.options;
    await mkdir(this.logs, { recursive: true });
    await credentials.prepare();
    this.port = await freePort(preferredPort);
    this.etcdUrl = await this.startEtcd();
    this.startApiServer(this.etcdUrl);

    const serving = await this.until("certificate", () => credentials.serving());
    await writePrivately(this.kubeconfig, credentials.kubeconfig(this.port, serving));
    const cluster = connect({ kubeconfig: this.kubeconfig });
    await this.until("API server", async () => (await cluster.stream({ path: "/readyz" }, 5000)).resume()).finally(() =>
      cluster.transport.close(),
    );
    return serving;
  }

  private async startEtcd(): Promise<string> {
    const { cert, key } = this.options.credentials.etcd;
    const url = `https://127.0.0.1:${await freePort()}`;
    const values = {
      "data-dir": join(this.options.directory, "etcd"),
      "listen-client-urls": url,
      "advertise-client-urls": url,
      "listen-peer-urls": `https://127.0.0.1:${await freePort()}`,
      // Any user of the machine can connect to loopback, and etcd holds every Secret.
      "cert-file": cert,
      "key-file": key,
      "trusted-ca-file": cert,
      "client-cert-auth": true,
      "peer-cert-file": cert,
      "peer-key-file": key,
      "peer-trusted-ca-file": cert,
      "peer-client-cert-auth": true,
      "quota-backend-bytes": 8 * 1024 ** 3,
      // The only member elects itself after this long.
      "election-timeout": 250,
      "heartbeat-interval": 50,
      ...(this.options.throwaway && { "unsafe-no-fsync": true }),
    };
    this.run("etcd", values, etcdVariables);
    // An API server that finds no etcd backs off for seconds.
    await this.until("etcd", () => isHealthy(url, { cert, key }));
    return url;
  }

  private startApiServer(etcd: string): void {
    const { credentials } = this.options;
    this.run("kube-apiserver", {
      "etcd-servers": etcd,
      "etcd-cafile": credentials.etcd.cert,
      "etcd-certfile": credentials.etcd.cert,
      "etcd-keyfile": credentials.etcd.key,
      "secure-port": this.port,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      // A loopback address cannot be an endpoint of the `kubernetes` Service.
      "endpoint-reconciler-type": "none",
      "cert-dir": credentials.certificates,
      "token-auth-file": credentials.tokens,
      "authorization-mode": "RBAC",
      "service-account-key-file": credentials.signingKey,
      "service-account-signing-key-file": credentials.signingKey,
      "service-account-issuer": "https://kubernetes.default.svc",
      "service-cluster-ip-range": "10.96.0.0/16",
      "allow-privileged": true,
      "kubelet-preferred-address-types": "InternalIP",
    });
  }

  startControllers(): void {
    const { credentials } = this.options;
    // At the usual 20 to 50 requests a second, a thousand environments would take many minutes.
    const shared = {
      kubeconfig: this.kubeconfig,
      "leader-elect": false,
      "secure-port": 0,
      "kube-api-qps": 1000,
      "kube-api-burst": 2000,
    };
    this.run("kube-controller-manager", {
      ...shared,
      "service-account-private-key-file": credentials.signingKey,
      "root-ca-file": credentials.certificate,
      "concurrent-namespace-syncs": 20,
      "flex-volume-plugin-dir": join(this.options.directory, "plugins"),
      // A busy or suspended machine must not look like a lost node.
      "node-monitor-grace-period": "8760h",
    });
    this.run("kube-scheduler", shared);
  }
}
