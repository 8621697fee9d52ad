import { labelOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, type Path } from "@/lib/kube/path";
import { problem, type Problem } from "@/lib/model/problem";

/** An object, and where it was written. */
export interface Manifest {
  object: KubeObject;
  /** As the user would name it: relative to the repository, or as given to `-f`. */
  file: string;
  /** The line of a field, or of the nearest parent that was written. The empty path gives the object's first line. */
  lineOf(path: Path): number | undefined;
  /** The values that a chart makes up anew on each render. */
  generated?: Path[];
}

/** What is wrong, before it is known where. */
export interface Complaint {
  code: string;
  message: string;
  fix: string;
  evidence?: string[];
  allow?: Problem["allow"];
}

export function problemAt(manifest: Manifest, path: Path, complaint: Complaint): Problem {
  const line = manifest.lineOf(path);
  return problem({
    ...complaint,
    object: labelOf(manifest.object),
    file: manifest.file,
    ...(line === undefined ? {} : { line }),
    ...(path.length === 0 ? {} : { field: formatPath(path) }),
  });
}
