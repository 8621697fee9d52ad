import type { Cluster } from "@/lib/kube/cluster";
import { isSchemaMismatch, statusOf, type ApiStatus } from "@/lib/kube/errors";
import { labelOf } from "@/lib/kube/object";
import { mapAt, parseServerPath, valueAt, type Path } from "@/lib/kube/path";
import { checkAgainstSchema } from "@/lib/manifests/checks/validate";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import { toOffshootError } from "@/lib/model/error";
import type { Problem } from "@/lib/model/problem";
import { Redactor } from "@/lib/stack/redactor";

export interface Cause {
  field: string;
  message: string;
}

/** The fields that a 422 names. A refusal by an admission policy names none. */
export function causesOf(error: unknown): Cause[] {
  const status = statusOf(error);
  const causes = status?.code === 422 ? (status.details?.causes ?? []) : [];
  return causes.flatMap(({ field, message = "" }) => (field && field !== "<nil>" ? { field, message } : []));
}

/** Whether an error is no verdict on the object: the cluster is down, or refuses our credentials. */
export function isOutage(error: unknown): boolean {
  const status = statusOf(error);
  if (!status) return true;
  return toOffshootError(error).class === "unavailable" && !status.message.includes("webhook");
}

function wording(manifest: Manifest, text: string): string {
  const [line = ""] = Redactor.quoting(manifest.object, text).split("\n");
  return line.length > 600 ? `${line.slice(0, 300)} … ${line.slice(-300)}` : line;
}

function mismatch(manifest: Manifest, status: ApiStatus): Problem {
  // The server prints the offending value, which in a Secret may be anything.
  const words = manifest.object.kind === "Secret" ? "a value has the wrong type" : wording(manifest, status.message);
  const field = /(?:: |^\s*)\.([\w.]+)[:[]/m.exec(status.message)?.[1];
  return problemAt(manifest, field ? parseServerPath(field) : [], {
    code: "invalid-object",
    message: `${labelOf(manifest.object)} does not fit the cluster's schema: ${words.replace(/^failed to create typed patch object \(.*?\): /, "")}`,
    evidence: manifest.object.kind === "Secret" ? [] : status.message.split("\n").slice(1, 10),
    fix: `Compare it with \`kubectl explain ${manifest.object.kind.toLowerCase()}\`.`,
  });
}

/** A field that defaults to a wrong one, as a Service's targetPort does to its port, is wrong in the same words. */
function withoutEchoes({ object }: Manifest, causes: Cause[]): Cause[] {
  const written = causes.filter(({ field }) => valueAt(object, parseServerPath(field)) !== undefined);
  return causes.filter((cause) => written.includes(cause) || !written.some(({ message }) => message === cause.message));
}

/** The cluster names a whole map, such as the labels, and quotes the wrong value. A parameter may have filled that. */
function pathOfCause({ object, parametersOf }: Manifest, { field, message }: Cause): Path {
  const path = parseServerPath(field);
  const quoted = Object.entries(mapAt(object, path) ?? {})
    .filter(([, value]) => message.includes(JSON.stringify(value)))
    .map(([key]) => [...path, key]);
  return quoted.find((inner) => parametersOf?.(inner).length) ?? path;
}

/** Turns the cluster's refusal of an object into problems with file, line and field. An outage is thrown on. */
export async function explainRefusal(cluster: Cluster, manifest: Manifest, error: unknown): Promise<Problem[]> {
  const status = statusOf(error);
  if (!status || isOutage(error)) throw error;
  const label = labelOf(manifest.object);

  if (isSchemaMismatch(status) || (status.code === 400 && !status.message.includes("webhook"))) {
    const problems = await checkAgainstSchema(cluster, manifest);
    return problems.length > 0 ? problems : [mismatch(manifest, status)];
  }
  const causes = withoutEchoes(manifest, causesOf(error));
  if (causes.length > 0) {
    return causes.map((cause) => {
      const { field, message } = cause;
      const path = pathOfCause(manifest, cause);
      return problemAt(manifest, path, {
        code: "invalid-object",
        message: `${label} is invalid at ${field}: ${wording(manifest, message)}`,
        fix: manifest.parametersOf?.(path).length ? "Give it another." : `Correct ${field} in the manifest.`,
      });
    });
  }
  const { code, message, fix } = toOffshootError(error);
  if (code === "missing-right") return [problemAt(manifest, [], { code, message: `${label}: ${message}`, fix })];
  return [
    problemAt(manifest, [], {
      code: "refused",
      message: `The cluster refuses ${label}: ${wording(manifest, status.message)}`,
      evidence: Redactor.quoting(manifest.object, status.message).split("\n").slice(1, 10),
      fix: "Change the manifest to meet the rule that the cluster names, or ask its administrator about that rule.",
    }),
  ];
}
