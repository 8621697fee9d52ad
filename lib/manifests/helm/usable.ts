import { join } from "node:path";
import { Unrenderable } from "@/lib/manifests/boundary";
import { decodeText } from "@/lib/manifests/encoding";
import { isPointer, lfsPointer, requireUsable } from "@/lib/manifests/unusable";
import type { Chart } from "./chart";

const readByHelm =
  /^(templates\/(?!NOTES\.txt$)|crds\/.*\.(ya?ml|json)$|(Chart|requirements)\.(yaml|lock)$|values\.(yaml|schema\.json)$)/;

/** Enough for a whole pointer in any encoding. */
const GLANCE_BYTES = 2048;

/**
 * Refuses a file that Helm reads and that is a Git LFS pointer or in another encoding. A pointer that `.Files` prints
 * shows in the output. One that a template parses leaves no trace there, so it is looked for here.
 */
export function checkUsable({ shown, files }: Pick<Chart, "shown" | "files">): void {
  const templates = [...files].filter(([path]) => path.startsWith("templates/")).map(([, content]) => content);
  for (const [path, content] of files) {
    if (readByHelm.test(path)) requireUsable(decodeText(content.subarray(0, GLANCE_BYTES)), join(shown, path));
    if (!isPointer(content)) continue;
    const quoted = JSON.stringify(path);
    const lines = templates.filter((text) => text.includes(quoted)).flatMap((text) => text.toString().split("\n"));
    if (lines.some((line) => line.includes(quoted) && /\b(from(Yaml|Json|Toml)|Files\.Lines)/.test(line)))
      throw new Unrenderable(lfsPointer, join(shown, path));
  }
}
