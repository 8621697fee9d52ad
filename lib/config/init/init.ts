import { existsSync } from "node:fs";
import { realpath, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { invalid } from "@/lib/model/error";
import { configSchema } from "@/lib/config/json-schema";
import { DNS_LABEL } from "@/lib/sources/names";
import { findCandidates } from "./candidates";
import { draft, SCHEMA_FILE, type FoundComponent } from "./draft";
import { openRepository, type LocalRepository } from "./repository";
import { findTeam, overHttps, type TeamChoice } from "./team";
import { teamFiles, VALUES_FILE } from "./team-files";
import { shellWord, teamSteps } from "./team-steps";

interface InitOptions {
  directory?: string;
  /** By default offshoot.yaml at the repository's top. */
  file?: string;
  name?: string;
  /** Folders: checkouts of other repositories, or folders of this one. */
  component?: string[];
  /** The address of a team's server, the folder of the chart that installs it, and the cluster to look at. */
  team?: TeamChoice;
  dryRun?: boolean;
  force?: boolean;
}

interface Initialised {
  file: string;
  project: string;
  text: string;
  /** The chart's values, for a team. */
  values?: string;
  found: string[];
  next: string[];
}

function nameOf({ remote, top }: Pick<LocalRepository, "remote" | "top">): string {
  const last = remote?.replace(/(\.git)?\/*$/, "").replace(/^.*[/:]/s, "") ?? basename(top);
  const words = last
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
  return words.slice(0, 63).replace(/^-|-$/g, "") || "app";
}

async function componentIn(folder: string, source: LocalRepository, forTeam: boolean): Promise<FoundComponent> {
  const { top, remote } = await openRepository(folder);
  const path = relative(top, await realpath(folder)).replaceAll(sep, "/");
  if (top === source.top && path) return { name: nameOf({ top: path }), place: { paths: [path] } };
  if (remote && remote !== source.remote)
    return { name: nameOf({ top, remote }), place: { git: forTeam ? overHttps(remote) : remote } };
  const fix = "Name the checkout of another repository that has a remote, or a folder inside this one.";
  throw invalid("bad-component", `${folder} cannot be a component of ${source.top}.`, fix);
}

/** Writes none of `files` if one of them is in the way. */
async function write(files: [path: string, text: string][], schema: string, force: boolean): Promise<void> {
  const [existing] = files.find(([path]) => !force && existsSync(path)) ?? [];
  if (existing) {
    const fix = "Overwrite it with --force, or see what would be written with --dry-run.";
    throw invalid("config-exists", `${existing} exists already, and is left as it is.`, fix);
  }
  for (const [path, text] of [...files, [schema, `${JSON.stringify(configSchema(), null, 2)}\n`] as const]) {
    await writeFile(path, text).catch(({ message }: Error) => {
      throw invalid("unwritable-file", `${path} cannot be written: ${message}.`, "Name another with --config.");
    });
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
  const components = await Promise.all(
    [...new Set(options.component)].map((each) => componentIn(each, repository, options.team !== undefined)),
  );
  const team = options.team && (await findTeam(options.team, name, repository));
  const source = remote || hasHistory ? { git: team?.forge.git ?? remote ?? path } : { directory: path };
  const candidates = await findCandidates(repository);
  const drafted = await draft({ name, source, repository, candidates, components, team });
  const { text, values, found } = team ? teamFiles(team, drafted) : { ...drafted, values: undefined };
  const valuesFile = join(dirname(file), VALUES_FILE);
  const files: [string, string][] = [[file, text]];
  if (values) files.push([valuesFile, values]);
  if (!options.dryRun) await write(files, join(dirname(file), SCHEMA_FILE), options.force ?? false);

  const shown = (each: string): string => shellWord(relative(process.cwd(), each));
  const config = /^offshoot\.ya?ml$/.test(shown(file)) ? "" : ` --config ${shown(file)}`;
  const then = team
    ? teamSteps(team, drafted, { config: shown(file), values: shown(valuesFile) })
    : [
        `Check it with \`offshoot doctor${config}\`.`,
        `Open the dashboard with \`offshoot serve${config}\`.`,
        "For a team's server, with sign-in and a webhook, start again with `offshoot init --team URL --force`.",
      ];
  return { file, project: name, text, values, found, next: [...drafted.next, ...then] };
}
