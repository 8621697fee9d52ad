import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Caller, Credentials } from "@/lib/access/credentials";
import { clusterField, clusterNameOf } from "@/lib/operations/clusters";
import type { Installation } from "@/lib/operations/context";
import { visibilityFilter } from "@/lib/operations/permit";
import { Status } from "@/lib/model/environment";
import { isHeld } from "@/lib/model/held";
import type { Handler } from "./http/listener";
import { ADDRESS_HEADER } from "./runtime";

export interface Metrics {
  registry: Registry;
  expiryPassed(braked: number, cluster: string): void;
}

/** Every label comes from a fixed list or from offshoot.yaml: never an environment, a branch or a person. */
export function openMetrics(installation: Installation): Metrics {
  const { projects, store, clock, fleet } = installation;
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  /** `fill` is called for each cluster. Its `labels` are empty unless offshoot.yaml has `clusters`. */
  function byCluster(
    name: string,
    help: string,
    fill: (gauge: Gauge, labels: { cluster?: string }, member: Installation) => void,
    labelNames: string[] = [],
  ): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      labelNames: [...labelNames, "cluster"],
      registers,
      collect() {
        gauge.reset();
        for (const member of fleet?.all() ?? [installation]) fill(gauge, clusterField(member), member);
      },
    });
  }
  const known = (project: string | null): string => projects.find(project ?? "")?.name ?? "";

  // A cluster that has never been read has no counts, since 0 would say that its environments are gone.
  byCluster(
    "offshoot_environments",
    "Managed environments, by project and status",
    (gauge, labels, { index }) => {
      if (!index?.loaded) return;
      const statuses = Status.options.filter((status) => status !== "deleted");
      for (const project of ["", ...projects.all().map(({ name }) => name)]) {
        for (const status of statuses) gauge.set({ project, status, ...labels }, 0);
      }
      for (const { name, project, intent } of index.heads()) {
        const status = intent === "deleted" ? undefined : index.state(name, { timeline: false })?.status;
        if (status) gauge.inc({ project: known(project), status, ...labels });
      }
    },
    ["project", "status"],
  );
  byCluster("offshoot_environments_held", "Environments that are held or pinned", (gauge, labels, { index }) => {
    if (index?.loaded) gauge.set(labels, index.heads().filter((head) => isHeld(head, clock.now())).length);
  });
  byCluster("offshoot_cluster_connected", "1 while the cluster can be read", (gauge, labels, { index }) =>
    gauge.set(labels, Number(index?.loaded === true && !index.error)),
  );
  const passes = new Map<string, { braked: number; at: number }>();
  byCluster("offshoot_environments_braked", "Environments whose removal waits for an admin", (gauge, labels, member) =>
    gauge.set(labels, passes.get(clusterNameOf(member))?.braked ?? 0),
  );
  byCluster(
    "offshoot_expiry_last_pass_timestamp_seconds",
    "When this server last looked for expiries",
    (gauge, labels, member) => gauge.set(labels, passes.get(clusterNameOf(member))?.at ?? 0),
  );

  const actions = new Counter({
    name: "offshoot_actions_total",
    help: "What this server did, by action and outcome",
    labelNames: ["project", "action", "outcome", "cluster"],
    registers,
  });
  const durations = new Histogram({
    name: "offshoot_operation_duration_seconds",
    help: "From the start of an operation to its outcome",
    labelNames: ["action", "outcome", "cluster"],
    buckets: [0.25, 1, 2.5, 5, 15, 30, 60, 120, 300, 600],
    registers,
  });
  const lost = new Counter({
    name: "offshoot_activity_write_failures_total",
    help: "Writes of activity that failed, and are tried again",
    registers,
  });
  store.activity.listen({
    added({ project, cluster, action, outcome, time, endedAt }) {
      // A teardown that is applied has its outcome yet to come, and would be counted twice.
      if (outcome === "running" || (action === "teardown" && outcome === "applied")) return;
      const labels = { action, outcome, ...(cluster && { cluster }) };
      actions.inc({ project: known(project), ...labels });
      const seconds = (Date.parse(endedAt ?? "") - Date.parse(time)) / 1000;
      if (seconds >= 0) durations.observe(labels, seconds);
    },
    failed: () => lost.inc(),
  });

  return {
    registry,
    expiryPassed: (braked, cluster) => void passes.set(cluster, { braked, at: clock.now() / 1000 }),
  };
}

/** Somebody with a role in only some projects gets those projects' series, and none about the whole server. */
function seriesFor(caller: Caller, text: string): string {
  const isVisible = visibilityFilter(caller);
  if (!isVisible) return text;
  const lines = text.split("\n");
  const isSeen = (line: string): boolean => isVisible({ project: /^\w+{project="([^"]+)"/.exec(line)?.[1] ?? null });
  const shown = new Set(lines.filter(isSeen).map((line) => line.split("{")[0]));
  return `${lines.filter((line) => (line.startsWith("#") ? shown.has(line.split(" ")[2]) : isSeen(line))).join("\n")}\n`;
}

/** Answers /metrics to a caller with a token, and passes all else on. */
export function withMetrics({ registry }: Metrics, credentials: Credentials, next: Handler): Handler {
  return async (request, response) => {
    const { url = "", method = "", headers } = request;
    if (url.split("?")[0] !== "/metrics" || !["GET", "HEAD"].includes(method)) return next(request, response);
    const address = String(headers[ADDRESS_HEADER]);
    const caller = await credentials.require({ authorization: headers.authorization ?? null, session: null, address });
    const text = seriesFor(caller, await registry.metrics());
    response.writeHead(200, { "content-type": registry.contentType, "cache-control": "no-store" }).end(text);
  };
}
