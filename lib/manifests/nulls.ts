import { isMap } from "@/lib/kube/object";
import type { Findings } from "@/lib/model/problem";
import { problemAt, type Manifest } from "./manifest";

/** Maps whose keys are the user's own, so that a key without a value may have been meant as empty text. */
const ownKeys = new Set(["data", "stringData", "binaryData", "labels", "annotations", "matchLabels", "nodeSelector"]);

/** `kubectl apply` takes a key with nothing after it as not written. A server-side apply would own it, or refuse it. */
export function dropNulls(manifest: Manifest, findings: Findings): void {
  const path: (string | number)[] = [];
  const visit = (value: unknown): void => {
    if (typeof value !== "object" || value === null) return;
    for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      path.push(key);
      if (child === null && isMap(value)) {
        if (ownKeys.has(String(path.at(-2)))) {
          const message = `${key} has no value, so it is left out, as \`kubectl apply\` leaves it out.`;
          const fix = 'Write "" for empty text. Put a value that starts with # or & in quotes.';
          findings.warnings.push(problemAt(manifest, [...path], { code: "empty-value", message, fix }));
        }
        delete value[key];
      } else visit(child);
      path.pop();
    }
  };
  visit(manifest.object);
}
