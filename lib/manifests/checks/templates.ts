import { isCustom } from "@/lib/kube/kinds";
import { isMap, type KubeObject } from "@/lib/kube/object";
import { valueAt, type Path } from "@/lib/kube/path";
import { containersOf } from "@/lib/kube/pod-spec";
import { problemAt, type UnlocatedProblem, type Manifest } from "@/lib/manifests/manifest";
import type { Findings } from "@/lib/model/problem";

const PIPE = "pipe the output to `-f -`";

/** The more telling signs come first. */
const languages = [
  {
    name: "a Helm template",
    sign: /\{\{-?[^\n{}]{0,80}(\.(Values|Release|Chart|Files|Capabilities)\b|\b(include|template|toYaml) )/,
    fix: "Name the chart's folder, the one that holds Chart.yaml.",
  },
  { name: "an ERB template", sign: /<%/, fix: `Render it with the tool that it was written for, and ${PIPE}.` },
  { name: "a Jinja template", sign: /\{%[-+ ]/, fix: `Render it with the tool that it was written for, and ${PIPE}.` },
  {
    name: "a template with {{ }} placeholders",
    sign: /\{\{(?![\s"]*[\w"-]{1,80}:\s)/,
    fix: `Render it first and ${PIPE}, or write its placeholders as \${NAME} and give them with --set.`,
  },
  {
    name: "a template with shell-style placeholders",
    sign: /\$\{\w+:?[-=?+]/,
    fix: "Write the placeholder as ${NAME}. Give its value with --set, or its default as a parameter of the project.",
  },
];

/** Says so if a text has a template's placeholders. It quotes none of the text. */
export function templateComplaint(text: string): UnlocatedProblem | undefined {
  const language = languages.find(({ sign }) => sign.test(text));
  if (!language) return undefined;
  return {
    code: "unrendered-template",
    message: `This looks like ${language.name} that has not been rendered.`,
    fix: language.fix,
  };
}

/**
 * The first placeholder of a document that could not be read, unless the fault is elsewhere: in block text and in
 * quotes, as in a ConfigMap of alert rules, placeholders break nothing.
 */
export function findTemplate(
  text: string,
  faultLine: number,
): { complaint: UnlocatedProblem; line: number } | undefined {
  let blockIndent: number | undefined;
  for (const [index, line] of text.split("\n", faultLine + 1).entries()) {
    const indent = line.search(/\S/);
    if (indent < 0 || (blockIndent !== undefined && indent > blockIndent)) continue;
    blockIndent = /[:-] +[|>][-+\d]*\s*$/.test(line.slice(-80)) ? indent : undefined;
    const bare = line.slice(0, 2000).replace(/(?<=[:,[-] *)("[^"]*"|'[^']*')(?= *([,\]}#]|$))|(^|\s)#.*/g, "");
    const breaks = /\{\{|\{%|<%/.test(bare) || (index + 1 === faultLine && /[[{].*\$\{/.test(bare));
    const complaint = breaks ? templateComplaint(line) : undefined;
    if (complaint) return { complaint, line: index + 1 };
  }
  return undefined;
}

function* texts(value: unknown, path: Path): Generator<[Path, string]> {
  if (typeof value === "string") yield [path, value];
  else if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* texts(item, [...path, index]);
  else if (isMap(value)) for (const [key, item] of Object.entries(value)) yield* texts(item, [...path, key]);
}

/** Fields in which a placeholder can never work. Operators fill in the images of their own kinds. */
function strictFields(object: KubeObject): Path[] {
  const images = isCustom(object) ? [] : containersOf(object).map(({ path }) => [...path, "image"]);
  return [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"], ["metadata", "labels"], ...images];
}

const telling = /\{\{-? *\$?\.(Values|Release|Chart)\.|<%=/;
/** A ConfigMap may well hold a template for its application, but hardly one that is a single placeholder. */
const wholeValue = /^(\{\{-? *\$?\.(Values|Release|Chart)\.[^{}]*\}\}|<%=[^%]*%>)$/;
const tellingSigns = { spec: telling, data: wholeValue, stringData: wholeValue };

/** A template whose placeholders are all in quotes is valid YAML. */
export function checkRendered(manifest: Manifest, findings: Findings): void {
  const { object } = manifest;
  for (const [path, text] of strictFields(object).flatMap((field) => [...texts(valueAt(object, field), field)])) {
    const complaint = templateComplaint(text);
    if (complaint) return void findings.blockers.push(problemAt(manifest, path, complaint));
  }
  if (isCustom(object)) return;
  for (const [field, sign] of Object.entries(tellingSigns)) {
    if (!telling.test(JSON.stringify(object[field] ?? null))) continue;
    for (const [path, text] of texts(object[field], [field])) {
      const complaint = sign.test(text) && !text.includes("\n") ? templateComplaint(text) : undefined;
      if (complaint) return void findings.warnings.push(problemAt(manifest, path, complaint));
    }
  }
}
