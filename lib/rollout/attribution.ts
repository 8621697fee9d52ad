import { formatPath, startsWith, type Path } from "@/lib/kube/path";
import { withParameters, type Problem } from "@/lib/model/problem";
import type { RolloutContext } from "./context";
import { cite } from "./field-location";
import type { ObservedWorkload } from "./readiness/progress";

const RESET_DRIFT = "Reset the drift to go back to the manifest.";

/** Says where the value of a problem's field came from: a line of a manifest, a parameter, or an edit by hand. */
export function attribute(
  found: Problem,
  path: Path | undefined,
  { tracked, object }: ObservedWorkload,
  context: RolloutContext,
): Problem {
  const place = cite(tracked, path);
  const written = withParameters({ ...found, ...place }, tracked.parameters?.[place.field ?? ""]);
  const { uid, generation = 0 } = object?.metadata ?? {};
  // Any edit of a spec raises its generation.
  if (!path?.length || generation <= (tracked.generation ?? Infinity)) return written;

  const { apiVersion, kind, namespace, name } = tracked;
  const question = { type: "edits", ref: { apiVersion, kind, namespace, name } } as const;
  const fact = context.ask(`${uid} ${generation}`, question, (last) => (last.type === "unknown" ? 60_000 : Infinity));
  const unplaced = { ...found, field: place.field };
  if (!fact) return unplaced;
  const edit = fact.type === "edits" && fact.edits.find((each) => startsWith(each.path, path));
  if (!edit) return written;

  const isWhole = edit.path.length === path.length;
  const what = isWhole ? "This value" : `Its ${formatPath(edit.path.slice(path.length))}`;
  const fix = `${what} was set by hand, with ${edit.manager}. ${RESET_DRIFT}`;
  // An edit somewhere inside the field need not be the cause, so the rule's own advice stays.
  return { ...unplaced, drift: true, fix: isWhole ? fix : `${found.fix} ${fix}` };
}
