import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Nodes } from "mdast";
import { parse, stringify } from "yaml";
import { problemsOf } from "@/lib/model/error";
import { readConfig } from "@/lib/config/config";
import manifest from "@/package.json";
import { commandTree, parseOnly } from "@/test/support/command-line";
import { renderText } from "@/test/support/manifests";
import { nodesOf, pages, root, textOf } from "@/test/support/manual";

const words = (node: Nodes): string =>
  "value" in node ? node.value : "children" in node ? node.children.map(words).join("") : "";

/** As GitHub and GitLab make them. */
const anchorsOf = (text: string) =>
  nodesOf(text, "heading").map((heading) =>
    words(heading)
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-"),
  );

const anchors = new Map(pages.map((page) => [page, anchorsOf(textOf(page))]));

function linkFaults(page: string, text: string): string[] {
  const own = anchorsOf(text);
  const twice = own.filter((anchor, index, all) => all.indexOf(anchor) !== index);
  const broken = [...nodesOf(text, "link"), ...nodesOf(text, "image")].filter(({ url }) => {
    if (/^https?:/.test(url)) return false;
    const [path, anchor] = url.split("#");
    const target = join(dirname(page), path!);
    if (!existsSync(join(root, target))) return true;
    return anchor !== undefined && !(path ? anchors.get(target) : own)?.includes(anchor);
  });
  return [...twice.map((anchor) => `Two headings are #${anchor}`), ...broken.map(({ url }) => `No such link: ${url}`)];
}

const shellBlocks = (text: string) =>
  nodesOf(text, "code").flatMap(({ lang, value }) => (lang === "sh" ? value.replaceAll("\\\n", " ") : []));

function commandFaults(text: string): string[] {
  const calls = /(?<=^|[|(] ?|^(?:\w+=\S+ )+)offshoot [^\n&)]+/gm;
  return shellBlocks(text).flatMap((block) =>
    (block.match(calls) ?? []).flatMap((line) => {
      try {
        parseOnly(line);
        return [];
      } catch (error) {
        return `${line}: ${(error as Error).message}`;
      }
    }),
  );
}

const tree = commandTree();
const flagsOf = (command: string) => tree.get(command)!.options.flatMap(({ long }) => long ?? []);

/** A sentence may leave a command's arguments out, so only its name and its flags are looked up. */
function mentionFaults(text: string): string[] {
  const mentions = nodesOf(text, "inlineCode").map(({ value }) => value);
  const commands = mentions.flatMap((mention) => {
    const [name] = /^offshoot [a-z]+/.exec(mention) ?? [];
    if (!name) return [];
    if (!tree.has(name)) return `No such command: ${name}`;
    const known = [...tree.keys()].filter((key) => key === "offshoot" || key.startsWith(name)).flatMap(flagsOf);
    const flags = mention.match(/--[a-z-]+/g) ?? [];
    return flags.flatMap((flag) => (known.includes(flag) ? [] : `${name} has no ${flag}`));
  });
  const paths = mentions
    .filter((mention) => /^(app|bench|components|docs|examples|lib|scripts|test)\/[\w./-]*$/.test(mention))
    .filter((path) => !existsSync(join(root, path)));
  const scripts = [...text.matchAll(/npm run ([\w:-]+)/g)].filter(([, name]) => !(name! in manifest.scripts));
  return [...commands, ...paths.map((path) => `No such path: ${path}`), ...scripts.map(([line]) => `No ${line}`)];
}

/** An example shows only the keys that its section is about. */
function wholeConfig(example: Record<string, any>): string {
  const config = "parameters" in example ? { projects: { shop: example } } : { projects: { shop: {} }, ...example };
  for (const project of Object.values<any>(config.projects)) project.source ??= { directory: "." };
  return stringify(config);
}

async function yamlFaults(text: string): Promise<string[]> {
  const example = parse(text);
  if ("template" in example)
    return yamlFaults(`apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: ${JSON.stringify(example)}`);
  const problems =
    "kind" in example
      ? (await renderText(text)).blockers
      : await readConfig("offshoot.yaml", Buffer.from(wholeConfig(example))).then(() => [], problemsOf);
  return problems.map(({ message }) => message);
}

/** All that a page says and that is not so, as far as that can be told without a cluster. */
export async function faultsOf(page: string, text: string): Promise<string[]> {
  const examples = nodesOf(text, "code").filter(({ lang }) => lang === "yaml");
  const inExamples = await Promise.all(examples.map(({ value }) => yamlFaults(value)));
  return [...linkFaults(page, text), ...commandFaults(text), ...mentionFaults(text), ...inExamples.flat()];
}
