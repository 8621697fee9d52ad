import { existsSync } from "node:fs";
import { realpath, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { invalid } from "@/lib/model/error";
import { configSchema } from "@/lib/config/json-schema";
import { DNS_LABEL } from "@/lib/sources/names";
import { findCandidates } from "./candidates";
import { draft, SCHEMA_FILE } from "./draft";
import { openRepository, type LocalRepository } from "./repository";

interface InitOptions {
  directory?: string;
  /** By default offshoot.yaml at the repository's top. */
  file?: string;
  name?: string;
  dryRun?: boolean;
  force?: boolean;
}

interface Initialised {
  file: string;
  project: string;
  text: string;
  found: string[];
  next: string[];
}

function nameOf({ remote, top }: LocalRepository): string {
  const last = remote?.replace(/(\.git)?\/*$/, "").replace(/^.*[/:]/s, "") ?? basename(top);
  const words = last
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
  return words.slice(0, 63).replace(/^-|-$/g, "") || "app";
}

async function write(file: string, text: string, force: boolean): Promise<void> {
  try {
    await writeFile(file, text, { flag: force ? "w" : "wx" });
    await writeFile(join(dirname(file), SCHEMA_FILE), `${JSON.stringify(configSchema(), null, 2)}\n`);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "EEXIST")
      throw invalid("unwritable-file", `${file} cannot be written: ${message}.`, "Name another with --config.");
    const fix = "Overwrite it with --force, or see what would be written with --dry-run.";
    throw invalid("config-exists", `${file} exists already, and is left as it is.`, fix);
  }
}

/** Looks at a repository, and writes a first offshoot.yaml with its JSON Schema beside it. */
export async function init(options: InitOptions): Promise<Initialised> {
  const repository = await openRepository(options.directory ?? ".");
  const { top, remote, hasHistory } = repository;
  const name = options.name ?? nameOf(repository);
  if (!DNS_LABEL.test(name)) {
    const fix = "Use up to 63 lower-case letters, digits and hyphens, such as shop.";
    throw invalid("bad-name", `${JSON.stringify(name)} is not a name that a project can have.`, fix);
  }
  // A new offshoot.yaml would hide an offshoot.yml.
  const usual = ["offshoot.yaml", "offshoot.yml"].map((each) => join(top, each)).find((each) => existsSync(each));
  const file = resolve(options.file ?? usual ?? join(top, "offshoot.yaml"));
  const folder = await realpath(dirname(file)).catch(() => dirname(file));
  const path =
    relative(folder, top)
      .replaceAll(sep, "/")
      .replace(/^(?!\.\.(\/|$))(?=.)/, "./") || ".";
  const source = remote || hasHistory ? { git: remote ?? path } : { directory: path };
  const { text, found, next } = await draft({ name, source, repository, candidates: await findCandidates(repository) });
  if (!options.dryRun) await write(file, text, options.force ?? false);

  const shown = relative(process.cwd(), file);
  const config = /^offshoot\.ya?ml$/.test(shown)
    ? ""
    : ` --config ${/^[\w./-]+$/.test(shown) ? shown : JSON.stringify(shown)}`;
  const then = [`Check it with \`offshoot doctor${config}\`.`, `Open the dashboard with \`offshoot serve${config}\`.`];
  return { file, project: name, text, found, next: [...next, ...then] };
}
