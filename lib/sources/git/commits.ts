import { git, withoutUserConfig } from "./command";

export interface Commit {
  commit: string;
  /** The first line of the commit message. */
  message: string;
  author: string;
  time: string;
}

function parse(commit: string, body: Buffer): Commit {
  const text = body.toString();
  const headerEnd = text.indexOf("\n\n");
  const seconds = Number(/^committer .*> (\d{1,11}) /m.exec(text)?.[1] ?? 0);
  // Through a Buffer, since a slice of a string would keep the whole commit in memory.
  const copy = (part: string = ""): string => Buffer.from(part.trim().slice(0, 300)).toString();
  return {
    commit,
    message: copy(headerEnd < 0 ? "" : text.slice(headerEnd).trimStart().split("\n", 1)[0]),
    author: copy(/^author (.*?) ?</m.exec(text)?.[1]),
    time: new Date(seconds * 1000).toISOString(),
  };
}

/** The commits of `rev-list --left-right --header`, if all are on the right. */
export function parseAdded(listing: Buffer): Commit[] | undefined {
  const entries = listing.toString().split("\0").filter(Boolean);
  const commits = entries.flatMap((entry) => {
    const id = /^>([0-9a-f]{40})\n/.exec(entry)?.[1];
    return id ? parse(id, Buffer.from(entry)) : [];
  });
  return commits.length === entries.length ? commits : undefined;
}

/** The commits that these ids name or tag, in one run of Git. One that is not in the repository is left out. */
export async function readCommits(
  repository: string,
  ids: string[],
  signal?: AbortSignal,
): Promise<Map<string, Commit>> {
  const commits = new Map<string, Commit>();
  if (ids.length === 0) return commits;
  const input = ids.map((id) => `${id}^{commit}\n`).join("");
  const { bytes } = await git(repository, ["cat-file", "--batch", "--buffer"], {
    input,
    signal,
    env: withoutUserConfig,
  });
  let position = 0;
  for (const id of ids) {
    const headerEnd = bytes.indexOf("\n", position);
    const [commit = "", type, size] = bytes.toString("latin1", position, headerEnd).split(" ");
    position = headerEnd + 1;
    if (type !== "commit") continue;
    commits.set(id, parse(commit, bytes.subarray(position, position + Number(size))));
    position += Number(size) + 1;
  }
  return commits;
}
