import { setMaxListeners } from "node:events";
import { isIPv6 } from "node:net";
import { setFlagsFromString } from "node:v8";
import type { Caller } from "@/lib/access/credentials";
import { contextFor, type Installation } from "@/lib/operations/context";
import { warmUpQueue } from "@/lib/queries/stale/queue";
import { UNATTENDED } from "@/lib/model/service";
import { refuse } from "@/lib/model/error";
import { within } from "@/lib/model/waiting";
import { leasesReleased } from "@/lib/store/with-lease";
import { publicAddress } from "@/lib/controllers/branches/addresses";
import { startControllers } from "@/lib/controllers/manager";
import { answer } from "./api/answer";
import { withGateRoutes } from "./gate/gate";
import { withApi } from "./http/api";
import { findDashboard, startDashboard } from "./http/dashboard";
import { openAuthentication } from "./http/authentication";
import { createListener, type Handler } from "./http/listener";
import { listen, listeningHost } from "./http/listen";
import { withProbes } from "./http/probes";
import { siteOf } from "@/lib/service/site";
import { openInstallation, type InstallationChoice } from "@/lib/service/installation";
import { logActivity, loggable, logStrayErrors, openLog } from "@/lib/service/log";
import { openMetrics, withMetrics } from "./metrics";
import { ServerFleet } from "./fleet";
import { checkRights } from "./preflight";
import { provideRuntime } from "./runtime";
import { servedOffshoot, type ServedOffshoot } from "@/lib/service/served";
import { watchConfig } from "./watching";

interface ServeOptions extends InstallationChoice {
  port?: number;
  host?: string;
  /** The cluster is the sandbox. */
  simulated?: boolean;
}

interface RunningServer {
  /** The link to open. Without an identity provider, it signs in whoever holds it. */
  address: string;
  /** Where the identity provider sends people back to, if there is one. */
  callback: string | undefined;
  installation: Installation;
  close(): Promise<void>;
}

/** Another server takes up the rest within 3 s of this, and Docker gives a process 10 s to stop. */
const WRITES_GRACE_MS = 5000;
/** A clone that was cut short starts its source again in this time. */
const UNDO_GRACE_MS = 2500;
const CLOSE_GRACE_MS = 1500;

/** In percent of the live heap. While the index loads that only grows, and collecting often would be in vain. */
const HEAP_GROWTH = { loading: 60, serving: 25 };

/** Where memory is plentiful V8 lets garbage pile up to three times the live heap, which is mostly the index. */
function limitHeapGrowth(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}

const unavailable: Handler = async () =>
  refuse("unavailable", "server-unavailable", "The Offshoot server is starting or stopping.", "Try again in a moment.");

/** Starts the dashboard and the API, once in a process. Whatever would keep them from working is thrown here. */
export async function serve(options: ServeOptions): Promise<RunningServer> {
  limitHeapGrowth(HEAP_GROWTH.loading);
  const log = openLog();
  const opened = await openInstallation(options);
  const site = siteOf(opened.projects.settings.signIn);
  const host = listeningHost(site, options.host);
  const ending = new AbortController();
  const lifetime = ending.signal;
  // Every request to the cluster listens to it.
  setMaxListeners(0, lifetime);
  const fleet = new ServerFleet(opened, options, log, lifetime);
  let handle = unavailable;
  let closeDashboard = (): Promise<void> => Promise.resolve();
  const server = createListener(log, site, (request, response) => handle(request, response));

  async function stop(): Promise<void> {
    handle = unavailable;
    const closed = new Promise((resolve) => server.close(resolve));
    // A connection whose stream has ended would otherwise be kept alive.
    const sweep = setInterval(() => server.closeIdleConnections(), 25);
    await within(WRITES_GRACE_MS, fleet.drain());
    ending.abort();
    // An operation that was cut short records that and frees its Lease, and streams say why they end.
    await within(UNDO_GRACE_MS, Promise.all([fleet.drain(), leasesReleased(), closed]));
    clearInterval(sweep);
    server.closeAllConnections();
    await within(CLOSE_GRACE_MS, Promise.all([closeDashboard(), opened.store.activity.flush()]));
    fleet.close();
  }

  try {
    await checkRights(opened);
    const location = findDashboard();
    const port = await listen(server, host, options.port);
    const { auth, credentials } = await openAuthentication(opened, site, port, log);
    logActivity(opened.store, log);
    await fleet.start();
    limitHeapGrowth(HEAP_GROWTH.serving);
    const installation = fleet.home;
    watchConfig(opened.projects, log, lifetime);
    const metrics = openMetrics(installation);
    const offshootFor = (caller: Caller): ServedOffshoot =>
      servedOffshoot({ installation, lifetime, simulated: options.simulated ?? false }, caller);
    // A bad OFFSHOOT_URL stops the server now, and not at its first comment.
    publicAddress();
    const receive = startControllers(installation, lifetime, {
      failed: (message, error, facts) => log.warn({ ...facts, error: loggable(error) }, message),
      resynced: metrics.expiryPassed,
    });
    provideRuntime({ log, auth, offshootFor });
    const dashboard = await startDashboard(location, server, port);
    closeDashboard = dashboard.close;
    await fleet.refuseDuplicates();
    const api = { auth, credentials, offshootFor, receive, log, lifetime };
    const rest = withProbes(installation.index, withMetrics(metrics, credentials, dashboard.handle));
    const origin = site.origin ?? `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
    const gate = { installation, auth, credentials, key: await opened.store.key(), origin, log, lifetime };
    handle = withGateRoutes(
      gate,
      withApi((request, accept) => answer(api, request, accept), rest),
    );
    logStrayErrors(log);
    warmUpQueue(contextFor(installation, UNATTENDED, lifetime)).catch(() => undefined);
    log.info({ host, port, cluster: opened.cluster.context, namespace: opened.store.namespace }, "The server started");

    let stopped: Promise<void> | undefined;
    return {
      address: site.signIn ? `${origin}/` : `${origin}/?token=${credentials.linkToken}`,
      callback: site.signIn && `${origin}/api/auth/callback/${site.signIn.type}`,
      installation,
      close: () => (stopped ??= stop().then(() => log.info("The server stopped"))),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
