import { enumerate } from "@/lib/model/text";
import { probeTime, runningSince } from "@/lib/rollout/container";
import { type Finding, timeouts } from "@/lib/rollout/finding";
import { eventsOfContainer, containerLabel, type ContainerScope, type CauseRule } from "./scope";

export const failingProbe: CauseRule<ContainerScope> = (scope) => {
  const { context, container } = scope;
  const since = runningSince(container);
  if (since === undefined || container.status.ready) return undefined;
  const failure = eventsOfContainer(scope).findLast(
    ({ message, last }) => last >= since && /^(Readiness|Startup) probe (failed|errored)/.test(message),
  );
  const starting = failure ? failure.message.startsWith("Startup") : !container.spec.readinessProbe;
  const kind = starting ? "startup" : "readiness";
  const field = `${kind}Probe` as const;
  const probe = container.spec[field];
  if (!probe) return undefined;
  const port = (probe.httpGet ?? probe.tcpSocket ?? probe.grpc)?.port;
  const declared = container.spec.ports ?? [];
  const finding: Finding = {
    code: "probe-failing",
    message: `${containerLabel(scope)} is running, but does not pass its ${kind} probe.`,
    evidence: [failure?.message],
    fix: "If it is only slow to start, give the deploy a longer --timeout. Otherwise check its log, and the probe's port, path or command.",
    path: [...container.path, field],
    hint: true,
  };
  // Without an event it may not have been tried yet.
  const hint = failure || context.reached(since + probeTime(probe)) ? [finding] : undefined;
  if (port === undefined || declared.some(({ containerPort, name }) => port === containerPort || port === name))
    return hint;
  const named = typeof port === "string";
  if (!named && (declared.length === 0 || !failure?.message.includes("connection refused"))) return hint;
  const ports = enumerate(
    declared.map(({ containerPort, name }) => (named && name ? `"${name}"` : `${containerPort}`)),
  );
  const finalAt = context.after(named ? 0 : timeouts.grace, Math.max(since, failure?.first ?? 0));
  if (!context.reached(finalAt)) return hint;
  return [
    {
      ...finding,
      code: "probe-wrong-port",
      message: `${containerLabel(scope)} never turns ready: its ${kind} probe asks port ${named ? `"${port}"` : port}, but the container declares ${declared.length > 0 ? ports : "none"}.`,
      fix: `Point the ${field} at the port that the program listens on, or declare that port under \`ports\`.`,
      finalAt,
      hint: false,
    },
  ];
};
