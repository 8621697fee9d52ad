import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { offshoot } from "@/components/data/client";
import { onRow } from "@/components/data/live";
import { ownStream } from "@/components/data/own-stream";
import { queries } from "@/components/data/queries";
import { readEventStream, type Message } from "@/components/data/shared-stream";
import type { EnvironmentDetail, EnvironmentState } from "@/lib/model/environment";

/** Changes whenever what the stream does not carry may have: objects, parameters, history, drift. */
function stage({ revision, status, operations: [operation] }: EnvironmentState): string {
  return [revision, status, operation?.id, operation?.outcome, operation?.steps.length].join(" ");
}

/** An environment, from the server's first answer on, kept current by its stream. */
export function useEnvironment(first: EnvironmentDetail): EnvironmentDetail {
  const { name } = first;
  const client = useQueryClient();
  const { data: detail = first } = useQuery(queries.detail(offshoot, name));
  const [live, setLive] = useState<Partial<EnvironmentState>>();
  const [firstStage] = useState(() => stage(first));

  useEffect(() => {
    let known = firstStage;
    function onMessage(message: Message): void {
      const state = (message.type === "snapshot" || message.type === "state") && message.state;
      if (!state) return;
      setLive(state);
      if (stage(state) === known) return;
      known = stage(state);
      const gone = state.status === "deleting" || state.status === "deleted";
      void client.invalidateQueries({ queryKey: ["environment", name], refetchType: gone ? "none" : "active" });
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
    const stopRows = onRow((row) => document.hidden && row.name === name && setLive((state) => ({ ...state, ...row })));
    return () => {
      stopStream();
      stopRows();
    };
  }, [client, name, firstStage]);

  return useMemo(() => ({ ...detail, ...live }), [detail, live]);
}
