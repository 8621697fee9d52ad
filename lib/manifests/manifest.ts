import { z } from "zod";
import { labelOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, type Path } from "@/lib/kube/path";
import { problem, withParameters, type Problem } from "@/lib/model/problem";

/** What is known of a generated value. Format 1 may hold none of it. */
export const Generation = z.object({
  /** Changes when anything but chance changes the value. */
  inputs: z.string().optional(),
  /** A fingerprint of what the chart rendered, which an older value may have been kept in place of. */
  rendered: z.string().optional(),
  /** Fingerprints of its random words, as rendered and with stand-ins, if it does not spell its draws out. */
  words: z.array(z.string()).optional(),
  /** The revision in which the value last changed, unless it is still the first. */
  changedIn: z.number().int().optional(),
  /** The text with its random parts masked, unless all of it is random. */
  masked: z.string().optional(),
});
export type GeneratedField = z.infer<typeof Generation> & { path: Path };

/** An object, and where it was written. */
export interface Manifest {
  object: KubeObject;
  /** As the user would name it: relative to the repository, or as given to `-f`. */
  file: string;
  /** The line of a field, or of the nearest parent that was written. The empty path gives the object's first line. */
  lineOf(path: Path): number | undefined;
  /** The parameters that were filled into a field. */
  parametersOf?(path: Path): string[];
  /** The values that a chart makes up anew on each render. */
  generated?: GeneratedField[];
  /** A chart renders it only as an install, or only as an upgrade. */
  only?: "install" | "upgrade";
  /** The containers whose moving tag Offshoot gave a digest. */
  pinned?: string[];
}

/** A problem that has no file and line yet. */
export type UnlocatedProblem = Pick<Problem, "code" | "message" | "fix" | "allow"> & { evidence?: string[] };

export function problemAt(manifest: Manifest, path: Path, complaint: UnlocatedProblem): Problem {
  const line = manifest.lineOf(path);
  const found = problem({
    ...complaint,
    object: labelOf(manifest.object),
    file: manifest.file,
    ...(line === undefined ? {} : { line }),
    ...(path.length === 0 ? {} : { field: formatPath(path) }),
  });
  return withParameters(found, manifest.parametersOf?.(path));
}
