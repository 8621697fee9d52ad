import { refuse } from "./error";
import { objectLabel } from "./names";
import { parseObjectName } from "./object-name";
import { enumerate } from "./text";

type Named = { kind: string; name: string };

/** The reverse of `objectLabel`. */
export function refOfLabel(label: string): Named {
  const [kind = "", name = ""] = label.split("/");
  return { kind, name };
}

/** Whether a word is such as `deploy/web`, which no environment is named, and hardly a branch. */
export function hasWorkloadKind(text: string): boolean {
  return /^(deploy(ment)?|sts|statefulset|ds|daemonset|cj|(cron)?job|pod?)s?(\.[\w.]+)?\//i.test(text);
}

/** Takes `web`, `Deployment/web`, or what kubectl would take, such as `deploy/web`. */
function isNamedBy(ref: Named, text: string): boolean {
  const { kind, name } = parseObjectName(text);
  return ref.name === name && (!kind || ref.kind.toLowerCase() === kind);
}

/** The one of an environment's workloads that a text names. `noun` is what they all are. */
export function chooseWorkload<Ref extends Named>(
  environment: string,
  all: Ref[],
  text: string,
  noun: string = "workload",
): Ref {
  const [match, other] = all.filter((ref) => isNamedBy(ref, text));
  if (match && !other) return match;
  return refuse(
    other ? "invalid" : "not-found",
    "unknown-workload",
    `${environment} has ${other ? "more than one" : "no"} ${noun} named "${text}".`,
    all.length > 0 ? `Name one of ${enumerate(all.map(objectLabel), 20)}.` : `It has no ${noun} at all.`,
  );
}
