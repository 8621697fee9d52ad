import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Caller, Credentials } from "@/lib/access/credentials";
import type { Installation } from "@/lib/operations/context";
import { visibilityFilter } from "@/lib/operations/permit";
import { Status } from "@/lib/model/environment";
import { isHeld } from "@/lib/model/held";
import type { Handler } from "./http/listener";
import { ADDRESS_HEADER } from "./runtime";

export interface Metrics {
  registry: Registry;
  expiryPassed(braked: number): void;
}

/** Every label comes from a fixed list or from offshoot.yaml: never an environment, a branch or a person. */
export function openMetrics({ index, projects, store, clock }: Installation): Metrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const gauge = (name: string, help: string, collect?: () => number): Gauge => {
    const made: Gauge = new Gauge({ name, help, registers, collect: collect && (() => made.set(collect())) });
    return made;
  };
  const known = (project: string | null): string => projects.find(project ?? "")?.name ?? "";

  const environments: Gauge = new Gauge({
    name: "offshoot_environments",
    help: "Managed environments, by project and status",
    labelNames: ["project", "status"],
    registers,
    collect() {
      const statuses = Status.options.filter((status) => status !== "deleted");
      for (const project of ["", ...projects.all().map(({ name }) => name)]) {
        for (const status of statuses) environments.set({ project, status }, 0);
      }
      for (const { name, project, intent } of index?.heads() ?? []) {
        const status = intent === "deleted" ? undefined : index?.state(name, { timeline: false })?.status;
        if (status) environments.inc({ project: known(project), status });
      }
    },
  });
  const held = (): number => index?.heads().filter((head) => isHeld(head, clock.now())).length ?? 0;
  gauge("offshoot_environments_held", "Environments that are held or pinned", held);
  gauge("offshoot_cluster_connected", "1 while the cluster can be read", () => Number(!index?.error));
  const braked = gauge("offshoot_environments_braked", "Environments whose removal waits for an admin");
  const lastPass = gauge("offshoot_expiry_last_pass_timestamp_seconds", "When this server last looked for expiries");

  const actions = new Counter({
    name: "offshoot_actions_total",
    help: "What this server did, by action and outcome",
    labelNames: ["project", "action", "outcome"],
    registers,
  });
  const durations = new Histogram({
    name: "offshoot_operation_duration_seconds",
    help: "From the start of an operation to its outcome",
    labelNames: ["action", "outcome"],
    buckets: [0.25, 1, 2.5, 5, 15, 30, 60, 120, 300, 600],
    registers,
  });
  const lost = new Counter({
    name: "offshoot_activity_write_failures_total",
    help: "Writes of activity that failed, and are tried again",
    registers,
  });
  store.activity.listen({
    added({ project, action, outcome, time, endedAt }) {
      // A teardown that is applied has its outcome yet to come, and would be counted twice.
      if (outcome === "running" || (action === "teardown" && outcome === "applied")) return;
      actions.inc({ project: known(project), action, outcome });
      const seconds = (Date.parse(endedAt ?? "") - Date.parse(time)) / 1000;
      if (seconds >= 0) durations.observe({ action, outcome }, seconds);
    },
    failed: () => lost.inc(),
  });

  return {
    registry,
    expiryPassed(amount) {
      braked.set(amount);
      lastPass.set(clock.now() / 1000);
    },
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
