/** What a remote has under some names, at one moment. */
export interface RefListing {
  /** Object ids by full ref name. */
  refs: Map<string, string>;
  /** Absent if the remote's HEAD leads to no commit. */
  defaultBranch?: string;
}

/** Reads the output of `git ls-remote --symref`. */
export function parseRefListing(output: string): RefListing {
  const lines = [...output.matchAll(/^([0-9a-f]{40})\t([^\n]+)/gm)];
  const refs = new Map(lines.map(([, id = "", ref = ""]) => [ref, id]));
  const defaultBranch = /^ref: refs\/heads\/([^\t]+)\tHEAD$/m.exec(output)?.[1];
  const head = refs.get("HEAD");
  if (defaultBranch && head) refs.set(`refs/heads/${defaultBranch}`, head);
  return { refs, defaultBranch };
}
