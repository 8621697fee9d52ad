import type { KubeObject } from "@/lib/kube/object";
import type { Path } from "@/lib/kube/path";

/** An object, and where it was written. */
export interface Manifest {
  object: KubeObject;
  /** As the user would name it: relative to the repository, or as given to `-f`. */
  file: string;
  /** The line of a field, or of the nearest parent that was written. The empty path gives the object's first line. */
  lineOf(path: Path): number | undefined;
}
