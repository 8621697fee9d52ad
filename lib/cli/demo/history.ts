import { readdir, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { parse } from "yaml";
import { z } from "zod";

const Edit = z.strictObject({ file: z.string(), from: z.string().optional(), to: z.string().optional() });
const Commit = z.strictObject({
  message: z.string(),
  edits: z.array(Edit).default([]),
  launch: z.record(z.string(), z.string()).optional(),
  daysAgo: z.number().optional(),
  deleted: z.boolean().optional(),
});
const Branches = z.array(z.strictObject({ name: z.string(), commits: z.array(Commit) }));

export interface ExampleCommit extends Omit<z.infer<typeof Commit>, "edits" | "launch"> {
  branch: string;
  /** Every file, by its path. */
  files: ReadonlyMap<string, string>;
  /** The labels of the environment that a first start launches from it. */
  launch?: Record<string, string>;
}

/** A checkout on Windows may have other line ends than the edits expect. */
const readText = async (file: string): Promise<string> => (await readFile(file, "utf8")).replaceAll("\r\n", "\n");

async function readTree(folder: string): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files.set(relative(folder, path).replaceAll(sep, "/"), await readText(path));
  }
  return files;
}

function edit(files: Map<string, string>, { file, from, to }: z.infer<typeof Edit>): void {
  const text = files.get(file);
  if (to === undefined) files.delete(file);
  else if (from === undefined) files.set(file, to);
  else if (text?.includes(from))
    files.set(
      file,
      text.replace(from, () => to),
    );
  else throw new Error(`the example's ${file} does not have the text ${from}`);
}

/** The example's commits, oldest first. The first is the one that every branch starts from. */
export async function readHistory(example: string): Promise<ExampleCommit[]> {
  const base = await readTree(join(example, "main"));
  return Branches.parse(parse(await readText(join(example, "branches.yaml")))).flatMap(({ name, commits }) => {
    const files = new Map(base);
    return commits.map(({ edits, ...commit }) => {
      for (const each of edits) edit(files, each);
      return { ...commit, branch: name, files: new Map(files) };
    });
  });
}
