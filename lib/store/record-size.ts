import { problem, type Problem } from "@/lib/model/problem";
import { count } from "@/lib/model/text";
import type { Tracked } from "@/lib/rollout/tracked";
import type { Decision, Removal } from "@/lib/stack/plan/step";
import { compress } from "./record";

/*
 * A ConfigMap holds 1,048,576 bytes. Compressed, a record may spend 670,000 of them on its objects and 240,000 on
 * cited lines, which leaves the rest for its operations and problems.
 */
const OBJECT_BYTES = 670_000;
const CITED_BYTES = 240_000;
const MOST_CITED_LINES = 40_000;
/** What an apply adds for each object, compressed: its UID, and for one in the manifests its run, rollout and consents. */
const ADDED_BYTES = { entry: 25, decision: 70 };

function fits(text: string, bytes: number): boolean {
  return Buffer.byteLength(text) <= bytes || compress(text).length <= bytes;
}

/**
 * Objects beyond the limits keep only their own line, which their problems then cite. The bytes count as well as the
 * lines, since a cited field's path has the names of its container and its variable or volume.
 */
export function limitCitedLines(tracked: Tracked[]): Tracked[] {
  let total = 0;
  let kept = tracked
    .map(({ lines = {}, parameters = {} }) => [lines, parameters])
    .filter((cited) => (total += cited.flatMap(Object.keys).length) <= MOST_CITED_LINES);
  while (!fits(JSON.stringify(kept), CITED_BYTES)) kept = kept.slice(0, Math.floor(kept.length * 0.75));
  const uncited = { lines: undefined, parameters: undefined };
  return tracked.map((object, index) => (index < kept.length ? object : { ...object, ...uncited }));
}

/** Refuses a plan whose record could outgrow its ConfigMap. `before` is what the last rollout waits for. */
export function recordSizeBlockers(
  decisions: Pick<Decision, "entry" | "manifest" | "promised">[],
  removals: Pick<Removal, "entry" | "does">[],
  before: Tracked[],
): Problem[] {
  const leaving = removals.filter(({ does }) => does !== "forget");
  // UIDs and runs are counted as added bytes, so that what was admitted once is admitted again.
  const entries = [...decisions, ...leaving].map(({ entry }) => ({ ...entry, uid: undefined, run: undefined }));
  const rollouts = [...decisions.map(({ manifest: { file }, promised }) => ({ file, promised })), ...before];
  const texts = new Set(rollouts.map(({ file, promised }) => JSON.stringify([file, promised])));
  const text = [JSON.stringify(entries), ...texts].join();
  const room = OBJECT_BYTES - entries.length * ADDED_BYTES.entry - decisions.length * ADDED_BYTES.decision;
  if (fits(text, room)) return [];
  const others = leaving.length > 0 ? `, ${leaving.length.toLocaleString("en")} of which have left the manifests,` : "";
  return [
    problem({
      code: "record-too-large",
      message: `The names, selectors and file paths of ${count(entries.length, "object")}${others} do not fit in the environment's record, which Kubernetes limits to 1 MiB.`,
      fix:
        leaving.length > 0
          ? "Prune the objects that have left in a deploy that adds none, and add the new ones after it."
          : "Shorten them, or split the manifests into several environments.",
    }),
  ];
}
