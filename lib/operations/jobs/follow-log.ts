import { setMaxListeners } from "node:events";
import type { Cluster } from "@/lib/kube/cluster";
import type { KubeObject } from "@/lib/kube/object";
import { MAX_CONTAINERS } from "@/lib/live/logs/follow";
import { LogReader } from "@/lib/live/logs/reader";
import { targetsOfPod } from "@/lib/live/logs/targets";
import type { LogLine } from "@/lib/model/stream";
import { delay, within } from "@/lib/model/waiting";
import { podsOfRun } from "./logs";

const POLL_MS = 500;
/** How long a log may take to end after its Job has. A container that has not stopped keeps its log open. */
const LAST_LINES_MS = 3000;

interface Followed {
  reader: LogReader;
  reading?: Promise<void>;
  /** The container's run whose log has been read to its end. */
  readOut?: string;
}

/** Passes on what all of a Job's tries print, until `ended` aborts and their last lines are read. It never rejects. */
export async function followJobLog(
  unlimited: Cluster,
  job: KubeObject,
  ended: AbortSignal,
  onLines: (lines: LogLine[]) => void,
): Promise<void> {
  const stopper = new AbortController();
  const cluster = unlimited.until(stopper.signal);
  setMaxListeners(0, cluster.signal ?? stopper.signal);
  const all = new Map<string, Followed>();
  const readings = (): Promise<void>[] => [...all.values()].flatMap(({ reading }) => reading ?? []);

  async function read(one: Followed, follow: boolean): Promise<void> {
    const { run, running } = one.reader.target;
    for await (const lines of one.reader.read({ follow })) onLines(lines.filter(({ notice }) => !notice));
    if (!running && !one.reader.failed) one.readOut = run;
  }

  async function poll(follow: boolean): Promise<void> {
    const pods = await podsOfRun(cluster, job).catch(() => []);
    for (const target of pods.flatMap(targetsOfPod).filter(({ started }) => started)) {
      const one = all.get(target.key) ?? { reader: new LogReader(cluster, target) };
      all.set(target.key, one);
      if (one.reading || one.readOut === target.run || readings().length >= MAX_CONTAINERS) continue;
      one.reader.target = target;
      one.reading = read(one, follow)
        .catch(() => undefined)
        .finally(() => (one.reading = undefined));
    }
  }

  while (!ended.aborted) {
    await poll(true);
    await delay(POLL_MS, ended);
  }
  await within(LAST_LINES_MS, Promise.all(readings()));
  for (const { reader } of all.values()) reader.giveUp();
  await Promise.all(readings());
  await poll(false);
  await Promise.all(readings());
  stopper.abort();
}
