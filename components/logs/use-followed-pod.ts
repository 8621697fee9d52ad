import { useEffect, useState } from "react";
import { usePageSearch } from "@/components/environment/use-page-search";
import type { PodSummary } from "@/lib/model/environment";
import type { LogQuery } from "@/lib/model/stream";

const isAlive = ({ state }: PodSummary): boolean => state !== "Terminating";

/** A controller names its pods after itself, which finds the workload of one that was gone before the page opened. */
function workloadByName(pod: string, pods: PodSummary[]): string | undefined {
  const nameOf = (workload: string): string => workload.slice(workload.indexOf("/") + 1);
  return pods
    .flatMap(({ workload }) => (workload && pod.startsWith(`${nameOf(workload)}-`) ? workload : []))
    .sort((a, b) => nameOf(b).length - nameOf(a).length)[0];
}

/** The newest pod of the same workload, if this one has gone or is going. */
function successorOf(pod: string, workload: string | null, pods: PodSummary[]): PodSummary | undefined {
  const chosen = pods.find(({ name }) => name === pod);
  if (chosen && isAlive(chosen)) return undefined;
  const owner = chosen?.workload ?? workload ?? workloadByName(pod, pods);
  return pods
    .filter((each) => each.workload === owner && isAlive(each))
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt))[0];
}

/** The log that the address asks for, moved on to the next pod when its own goes. `notice` says what happened. */
export function useFollowedPod(pods: PodSummary[]): { query: LogQuery; notice: string | undefined } {
  const { search, change } = usePageSearch();
  const [moved, setMoved] = useState<{ from: string; to: PodSummary }>();
  const successor = search.pod ? successorOf(search.pod, search.workload, pods) : undefined;
  if (search.pod && successor && moved?.to.name !== successor.name) setMoved({ from: search.pod, to: successor });

  const next = successor?.name;
  const pod = next ?? search.pod;
  const container = successor?.containers.includes(search.container ?? "") === false ? null : search.container;
  useEffect(() => {
    if (next) void change({ pod: next, container, previous: null }, { history: "replace" });
  }, [next, container, change]);

  const query = {
    workload: search.workload ?? undefined,
    pod: pod ?? undefined,
    container: container ?? undefined,
    previous: search.previous && !successor,
  };
  if (pod && !pods.some(({ name }) => name === pod)) return { query, notice: `The pod ${pod} is gone.` };
  const notice =
    moved?.to.name === pod
      ? `The pod ${moved.from} is gone. This is the log of ${pod}, the newest pod of ${moved.to.workload}.`
      : undefined;
  return { query, notice };
}
