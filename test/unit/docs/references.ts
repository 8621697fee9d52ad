import type { Command, Option } from "commander";
import { configSchema } from "@/lib/config/json-schema";
import { routes } from "@/lib/model/routes";
import { commandTree } from "@/test/support/command-line";

/** All of a page that follows this line is written by `npm run snapshot`. */
export const MARKER = "<!-- generated -->";

const code = (text: string) => `\`${text}\``;
const section = (title: string, lines: string[]) => `## ${title}\n\n${lines.join("\n")}\n`;
const takes = (named: string[], explained: string[]) =>
  named.length > 0 ? ` It takes ${named.join(", ")}${explained.length > 0 ? ", and:" : "."}` : "";

/** Help is plain text, in which Markdown would take these for emphasis or mathematics. */
const prose = (text: string) => text.replace(/`[^`]*`|\S*[$*]\S*[^\s.,]|\*/g, (it) => (it[0] === "`" ? it : code(it)));

function routeReference(): string {
  const lines = Object.values(routes)
    .toSorted((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)))
    .map(({ method, path, summary }) => `- ${code(`${method} ${path}`)}: ${prose(summary)}.`);
  return section("Routes", ["Paths start with `/api/v1`.\n", ...lines]);
}

/** A flag that means what it does for `deploy`, or for an earlier command, is only named. */
function commandReference(): string {
  const tree = commandTree();
  const explain = ({ flags, description, argChoices }: Option) =>
    `- ${code(flags)}: ${prose(description)}${argChoices ? ` (${argChoices.map(code).join(", ")})` : ""}`;
  const deploy = tree.get("offshoot deploy")!;
  const seen = new Set(deploy.options.map(explain));
  const lines = ([words, command]: [string, Command]) => {
    const usage = `${words} ${command.usage()}`.replace(/^offshoot | \[options\]/g, "").trim();
    const options = command === deploy ? [] : command.options;
    const named = options.filter((option) => seen.has(explain(option))).map(({ long }) => code(long!));
    const own = options.map(explain).filter((line) => !seen.has(line));
    for (const line of own) seen.add(line);
    const summary = prose(command.summary() || command.description());
    return [`- ${code(usage)}: ${summary}.${takes(named, own)}`, ...own.map((line) => `  ${line}`)];
  };
  return [
    section("Options of every command", tree.get("offshoot")!.options.map(explain)),
    section("Options of `deploy`", deploy.options.map(explain)),
    section("Commands", [...tree].filter(([, { commands }]) => commands.length === 0).flatMap(lines)),
  ].join("\n");
}

type Schema = ReturnType<typeof configSchema>;

/** The shape of a map's values or a list's items, or else the shape itself. */
const inner = (schema: Schema): Schema =>
  schema.items ?? (typeof schema.additionalProperties === "object" ? schema.additionalProperties : schema);

/** A key with no help, or with help that `seen` has had, is only named on its parent's line. */
function keyLines(schema: Schema, seen: Set<string>, indent = ""): { lines: string[]; named: string[] } {
  const lines: string[] = [];
  const named: string[] = [];
  // A cluster repeats top-level keys, which are to be explained at the top.
  const { clusters, ...keys } = inner(schema).properties ?? {};
  for (const [key, value] of Object.entries<Schema>({ ...keys, ...(clusters && { clusters }) })) {
    if (!value.description || seen.has(key + value.description)) {
      named.push(code(key));
      continue;
    }
    seen.add(key + value.description);
    const below = key === "projects" ? { lines: [], named: [] } : keyLines(value, seen, `${indent}  `);
    const choices = (value.enum as (string | null)[] | undefined)?.flatMap((choice) => (choice ? code(choice) : []));
    const notes = [
      ...(inner(schema).required?.includes(key) ? ["required"] : []),
      ...(choices ? [choices.join(" or ")] : []),
    ];
    const title = code(key) + (notes.length > 0 ? ` (${notes.join("; ")})` : "");
    lines.push(`${indent}- ${title}: ${prose(value.description)}${takes(below.named, below.lines)}`, ...below.lines);
  }
  return { lines, named };
}

function keyReference(): string {
  const schema = configSchema();
  const seen = new Set<string>();
  const list = (of: Schema) => {
    const { lines, named } = keyLines(of, seen);
    return [...lines, ...named.map((key) => `- ${key}: As in a project, but for all of them.`)];
  };
  return [
    section("A project's keys", list(schema.properties!.projects!)),
    section("Top-level keys", list(schema)),
  ].join("\n");
}

export const references: Record<string, () => string> = {
  "docs/http-api.md": routeReference,
  "docs/command-line.md": commandReference,
  "docs/configuration.md": keyReference,
};
