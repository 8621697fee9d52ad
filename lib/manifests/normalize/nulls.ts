import { isMap } from "@/lib/kube/object";
import type { Path } from "@/lib/kube/path";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Findings, Problem } from "@/lib/model/problem";

/** Maps whose keys are the user's own, so that a key without a value may have been meant as empty text. */
const ownKeys = new Set(["data", "stringData", "binaryData", "labels", "annotations", "matchLabels", "nodeSelector"]);

function leftOut(manifest: Manifest, path: Path): Problem {
  // A comma in `{password: a,b}` makes a key of the rest of the value.
  const hidden = manifest.object.kind === "Secret" && path.length === 2;
  const complaint = {
    code: "empty-value",
    message: `${hidden ? "A key" : path.at(-1)} has no value, so it is left out, as \`kubectl apply\` leaves it out.`,
    fix: 'Write "" for empty text. Put a value that starts with # or & in quotes.',
  };
  return { ...problemAt(manifest, hidden ? path.slice(0, 1) : path, complaint), line: manifest.lineOf(path) };
}

/** `kubectl apply` takes a key with nothing after it as not written. A server-side apply would own it, or refuse it. */
export function dropNulls(manifest: Manifest, findings: Findings): void {
  const path: (string | number)[] = [];
  const visit = (value: unknown): void => {
    if (typeof value !== "object" || value === null) return;
    for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      path.push(key);
      if (child === null && isMap(value)) {
        if (ownKeys.has(String(path.at(-2)))) findings.warnings.push(leftOut(manifest, path));
        delete value[key];
      } else visit(child);
      path.pop();
    }
  };
  visit(manifest.object);
}
