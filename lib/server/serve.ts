import { createHmac } from "node:crypto";
import { setMaxListeners } from "node:events";
import { isIPv6 } from "node:net";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Credentials } from "@/lib/access/credentials";
import { localActor } from "@/lib/access/local-actor";
import type { Installation } from "@/lib/environments/context";
import { OffshootError } from "@/lib/model/error";
import type { Actor, Offshoot } from "@/lib/model/service";
import { unlocked } from "@/lib/sync/lock";
import { startSync } from "@/lib/sync/sync";
import { answer } from "./api/answer";
import { findDashboard, startDashboard } from "./dashboard";
import { logActivity, startExpiry } from "./expiry";
import { frontServer, type Handler } from "./front";
import { openInstallation, type InstallationChoice } from "./installation";
import { listen, listeningHost } from "./listen";
import { loggable, logStrayErrors, openLog } from "./log";
import { openMetrics, withMetrics } from "./metrics";
import { Operations } from "./operations";
import { checkRights } from "./preflight";
import { readiness } from "./readiness";
import { provideRuntime, type Runtime } from "./runtime";
import { servedOffshoot, type ServedOffshoot } from "./served";
import { startWatching } from "./watching";

interface ServeOptions extends InstallationChoice {
  port?: number;
  host?: string;
  /** The cluster is the sandbox. */
  simulated?: boolean;
}

interface RunningServer {
  /** The link to open. It signs in whoever holds it. */
  address: string;
  installation: Installation;
  /** Acts as the person who started the server. */
  offshoot: Offshoot;
  close(): Promise<void>;
}

/** With the two waits after it, this stays inside the 10 s that Docker gives a process to stop. */
const WRITES_GRACE_MS = 6000;
const LAST_WORDS_MS = 1500;

function atMost(milliseconds: number, work: Promise<unknown>): Promise<unknown> {
  return Promise.race([work, sleep(milliseconds, undefined, { ref: false })]);
}

/** From the cluster's key, so an open tab survives a restart. Another machine or port has other sessions. */
async function sessionOf({ store }: Installation, port: number): Promise<Runtime["session"]> {
  const hmac = createHmac("sha256", await store.key());
  return { secret: hmac.update(`session ${hostname()} ${port}`).digest("hex"), cookiePrefix: `offshoot-${port}` };
}

const unavailable: Handler = () =>
  Promise.reject(
    new OffshootError({
      class: "unavailable",
      code: "server-unavailable",
      message: "The Offshoot server is starting or stopping.",
      fix: "Try again in a moment.",
    }),
  );

/** Starts the dashboard and the API, once in a process. Whatever would keep them from working is thrown here. */
export async function serve(options: ServeOptions): Promise<RunningServer> {
  const host = listeningHost(options.host);
  const log = openLog();
  const opened = await openInstallation(options);
  const ending = new AbortController();
  const lifetime = ending.signal;
  // Every request to the cluster listens to it.
  setMaxListeners(0, lifetime);
  const operations = new Operations(log);
  let handle = unavailable;
  let closeDashboard = (): Promise<void> => Promise.resolve();
  const server = frontServer(log, (request, response) => handle(request, response));

  async function stop(): Promise<void> {
    handle = unavailable;
    const closed = new Promise((resolve) => server.close(resolve));
    // A connection whose stream has ended would otherwise be kept alive.
    const sweep = setInterval(() => server.closeIdleConnections(), 25);
    await atMost(WRITES_GRACE_MS, operations.written());
    ending.abort();
    // An operation that was cut short records that and frees its Lease, and streams say why they end.
    await atMost(LAST_WORDS_MS, Promise.all([operations.written(), unlocked(), closed]));
    clearInterval(sweep);
    server.closeAllConnections();
    await atMost(LAST_WORDS_MS, Promise.all([closeDashboard(), opened.store.activity.flush()]));
    opened.close();
  }

  try {
    await checkRights(opened);
    const location = findDashboard();
    const port = await listen(server, host, options.port);
    logActivity(opened, log);
    const installation = await startWatching(opened, log, lifetime);
    const metrics = openMetrics(installation);
    const starter = localActor();
    const credentials = new Credentials(starter, process.env.OFFSHOOT_ADMIN_TOKEN);
    const offshootFor = (actor: Actor): ServedOffshoot =>
      servedOffshoot({ installation, operations, lifetime, simulated: options.simulated ?? false }, actor);
    const session = await sessionOf(installation, port);
    const receive = startSync({
      ...{ installation, lifetime, begin: (context, command) => operations.begin(context, command) },
      onError: (error) => log.warn({ error: loggable(error) }, "A branch could not be kept in step"),
    });
    provideRuntime({
      log,
      session,
      signInByLink: (token) => credentials.byLink(token),
      offshootFor,
      answer: (request, caller) => answer({ credentials, offshootFor, receive, log, lifetime }, request, caller),
      readiness: () => readiness(installation.index),
    });
    const dashboard = await startDashboard(location, server, port);
    handle = withMetrics(metrics, (header) => credentials.require(header, undefined), dashboard.handle);
    closeDashboard = dashboard.close;
    startExpiry(installation, log, metrics, lifetime);
    logStrayErrors(log);
    log.info({ host, port, cluster: opened.cluster.context, namespace: opened.store.namespace }, "The server started");

    let stopped: Promise<void> | undefined;
    return {
      address: `http://${isIPv6(host) ? `[${host}]` : host}:${port}/?token=${credentials.linkToken}`,
      installation,
      offshoot: offshootFor(starter),
      close: () => (stopped ??= stop().then(() => log.info("The server stopped"))),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
