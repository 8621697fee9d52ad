import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { offshoot } from "@/components/data/client";
import { onRow } from "@/components/data/live";
import { ownStream } from "@/components/data/own-stream";
import { queries } from "@/components/data/queries";
import { readEventStream, type Message } from "@/components/data/shared-stream";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment, EnvironmentDetail, EnvironmentState } from "@/lib/model/environment";

/** Changes whenever what the stream does not carry may have: objects, parameters, history, drift, banners. */
function stage({ revision, status, expiresAt, hold, pin, operations: [operation] }: EnvironmentState): string {
  const lifetime = [expiresAt, hold?.since, pin?.since];
  return [revision, status, operation?.id, operation?.outcome, operation?.steps.length, ...lifetime].join(" ");
}

/** The fields that only the wider shape has. Each must be named, so that a new one cannot be forgotten. */
type Beyond<Wide, Narrow> = { [Key in Exclude<keyof Wide, keyof Narrow> & string]: Wide[Key] };

// JSON leaves out a field that has been cleared, so a newer answer replaces the older and is never spread over it.
function withState(detail: EnvironmentDetail, state: EnvironmentState): EnvironmentDetail {
  const { objects, parameters, secrets, env, ttl, branchDeleted, links, notes, ownsNamespace, uploaded } = detail;
  const rest: Beyond<EnvironmentDetail, EnvironmentState> = {
    objects,
    parameters,
    secrets,
    env,
    ttl,
    branchDeleted,
    links,
    notes,
    ownsNamespace,
    uploaded,
  };
  return { ...state, ...rest };
}

function withRow(state: EnvironmentState, row: Environment): EnvironmentState {
  const { problems, warnings, workloads, checks, testRun, jobRun, pods, timeline, operations } = state;
  const rest: Beyond<EnvironmentState, Environment> = {
    problems,
    warnings,
    workloads,
    checks,
    testRun,
    jobRun,
    pods,
    timeline,
    operations,
  };
  return { ...row, ...rest };
}

/** No event tells when an object has gone. */
const DELETING_MS = 2000;

/** An environment, from the server's first answer on, kept current by its stream. */
export function useEnvironment(first: EnvironmentDetail): EnvironmentDetail {
  const name = qualifiedName(first);
  const client = useQueryClient();
  const [live, setLive] = useState<EnvironmentState>();
  const { data: detail = first } = useQuery({
    ...queries.detail(offshoot, name),
    refetchInterval: ({ state }) =>
      live?.status !== "deleted" &&
      (live?.status === "deleting" || Boolean(state.data?.objects.some(({ deleting }) => deleting))) &&
      DELETING_MS,
  });
  const [opened] = useState(first);

  useEffect(() => {
    let known = stage(opened);
    function onMessage(message: Message): void {
      const state = (message.type === "snapshot" || message.type === "state") && message.state;
      if (!state) return;
      setLive(state);
      if (stage(state) === known) return;
      known = stage(state);
      const gone = state.status === "deleting" || state.status === "deleted";
      void client.invalidateQueries({ queryKey: ["environment", name], refetchType: gone ? "none" : "active" });
      void client.invalidateQueries(queries.expiry(offshoot));
    }
    const stopStream = ownStream((signal, received) =>
      readEventStream(
        name,
        (message) => {
          received();
          onMessage(message);
        },
        signal,
      ),
    );
    // A hidden tab has no stream of its own, but its title should still be true.
    const stopRows = onRow(
      (row) => document.hidden && qualifiedName(row) === name && setLive((state) => withRow(state ?? opened, row)),
    );
    return () => {
      stopStream();
      stopRows();
    };
  }, [client, name, opened]);

  return useMemo(() => (live ? withState(detail, live) : detail), [detail, live]);
}
