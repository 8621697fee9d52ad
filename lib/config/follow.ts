import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { otherClusters, type ClusterPlace } from "./clusters";
import type { Settings } from "./config";
import type { Project } from "./project";
import type { Projects } from "./projects";

/** Runs `start` for each part, and again when a part changes. Its signal aborts when that part is changed or gone. */
function followParts<Part>(
  projects: Projects,
  pick: (settings: Settings) => Map<string, Part>,
  lifetime: AbortSignal,
  start: (part: Part, signal: AbortSignal) => void,
): void {
  const running = new Map<string, { part: Part; stopper: AbortController }>();
  function catchUp(): void {
    const wanted = lifetime.aborted ? new Map<string, Part>() : pick(projects.settings);
    for (const [key, { part, stopper }] of running) {
      if (wanted.has(key) && isDeepStrictEqual(wanted.get(key), part)) continue;
      running.delete(key);
      stopper.abort();
    }
    for (const [key, part] of wanted) {
      if (running.has(key)) continue;
      const stopper = new AbortController();
      setMaxListeners(0, stopper.signal);
      running.set(key, { part, stopper });
      start(part, stopper.signal);
    }
  }
  const stopListening = projects.onChange(catchUp);
  lifetime.addEventListener("abort", () => {
    stopListening();
    catchUp();
  });
  catchUp();
}

/** Keeps work that was set up from a part of offshoot.yaml in step with the file, until `lifetime` aborts. */
export function restartOnChange(
  projects: Projects,
  pick: (settings: Settings) => unknown,
  lifetime: AbortSignal,
  start: (signal: AbortSignal) => void,
): void {
  followParts(
    projects,
    (settings) => new Map([["", pick(settings)]]),
    lifetime,
    (_part, signal) => start(signal),
  );
}

/** The same for each project, so that an edit to one disturbs no other. */
export function followEach(
  projects: Projects,
  lifetime: AbortSignal,
  start: (project: Project, signal: AbortSignal) => void,
): void {
  followParts(projects, (settings) => new Map(settings.projects.map((each) => [each.name, each])), lifetime, start);
}

/** The same for each cluster but `default`. Only a change of where it is starts it again. */
export function followClusters(
  projects: Projects,
  lifetime: AbortSignal,
  start: (place: ClusterPlace, signal: AbortSignal) => void,
): void {
  followParts(
    projects,
    (settings) => new Map(otherClusters(settings).map((each) => [each.name, each])),
    lifetime,
    start,
  );
}
