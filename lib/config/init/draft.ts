import { posix } from "node:path";
import { Document } from "yaml";
import { enumerate } from "@/lib/model/text";
import { forgePlace } from "@/lib/config/forge";
import { builtInVariables, componentVariableNames } from "@/lib/manifests/variables";
import type { ManifestCandidate } from "./candidates";
import { forgeKeys, guessForge } from "./forge";
import type { LocalRepository } from "./repository";
import type { Team } from "./team";

export const SCHEMA_FILE = "offshoot.schema.json";

export interface FoundComponent {
  name: string;
  place: { git: string } | { paths: string[] };
}

interface Findings {
  name: string;
  source: { git: string } | { directory: string };
  repository: LocalRepository;
  candidates: ManifestCandidate[];
  components: FoundComponent[];
  team?: Team;
}

export interface DraftedConfig {
  text: string;
  found: string[];
  next: string[];
  /** The images that the project builds. */
  images: string[];
  pullSecrets: string[];
}

/** On one line, and quoted where YAML needs it. */
export function inline(value: unknown): string {
  const options = { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0, blockQuote: false } as const;
  return new Document(value).toString({ ...options, doubleQuotedAsJSON: true }).trim();
}

const manifestsOf = ({ paths }: ManifestCandidate): string => inline(paths.length > 1 ? paths : paths[0]);

function matches(text: string, pattern: RegExp): string[] {
  return [...new Set([...text.matchAll(pattern)].map(([, found = ""]) => found))];
}

const ANY_IMAGE = /\b(?:image|repository): *["']?((?:[\w.-]+(?::\d+)?\/)*[\w.-]+)(?=[:@\s"',}]|$)/gm;
/** One whose tag has no variable in it. */
const FIXED_IMAGE = new RegExp(`${ANY_IMAGE.source}(?![^\\s"']*\\$\\{)`, "gm");

/** The images that the repository seems to build: those named after it, a component or a folder with a Dockerfile. */
function ownImages(text: string, pattern: RegExp, { name, repository: { files }, components }: Findings): string[] {
  const built = files.filter((file) => /(^|\/)(Docker|Container)file$/.test(file)).map((file) => posix.dirname(file));
  const names = new Set([
    name,
    ...components.map((each) => each.name),
    ...built.map((folder) => posix.basename(folder)),
  ]);
  return matches(text, pattern).filter((image) =>
    image
      .split("/")
      .slice(-2)
      .some((part) => names.has(part)),
  );
}

function byCommit(image: string, components: FoundComponent[]): string {
  const owner = components.find(({ name }) => name === posix.basename(image));
  return `${image}:\${${owner ? componentVariableNames(owner.name)[0] : "COMMIT"}}`;
}

/** The first of each list, unless the manifests may make it themselves. */
function pullSecretsOf(text: string): string[] {
  if (text.includes("kubernetes.io/dockerconfigjson")) return [];
  return matches(text, /\bimagePullSecrets:\s*[-[][\s{]*name: *["']?([a-z0-9][a-z0-9.-]*)(?=["'\s}]|$)/g);
}

/** The path of the manifests' first HTTP probe. */
function probePath(text: string): string {
  return (
    /\bhttpGet"?:[\s{]+(?:"?(?:port|scheme)"?:[^\n,]*,?\s*)*"?path"?: *["']?(\/[\w./-]*)["']?[\s,}]/.exec(text)?.[1] ??
    "/"
  );
}

function forgeLines({ name, source, repository, team }: Findings): { source: string[]; forge: string[] } {
  const address = "git" in source ? source.git : "";
  const host = forgePlace(undefined, address).url;
  if (!host) return { source: [], forge: [] };
  const type = team?.forge.type ?? guessForge(host, repository.files);
  const keys = forgeKeys(name);
  const forge = type ? { type, ...keys, ...(team && { launch: "merge-requests" }) } : { type: "git" };
  const off = team ? "" : "# ";
  return {
    source: /^https?:/i.test(address)
      ? ["  # For a private repository, the variable that holds a token:", `  ${off}tokenEnv: ${keys.tokenEnv}`]
      : [],
    forge: ["# Update an environment on a push, and remove it with its branch:", `${off}forge: ${inline(forge)}`],
  };
}

function parameterLines(variables: string[], isCertain: (variable: string) => boolean): string[] {
  if (variables.length === 0) return [];
  const typeOf = (variable: string): string => (/PASSWORD|SECRET|TOKEN|KEY$/.test(variable) ? "secret" : "text");
  return [
    "# The manifests' variables. A launch asks for those that are declared, and offers a `default`:",
    `${variables.some(isCertain) ? "" : "# "}parameters:`,
    ...variables.map((each) => `${isCertain(each) ? "" : "# "}  ${inline(each)}: {type: ${typeOf(each)}}`),
  ];
}

/** Drafts an offshoot.yaml. Guesses are written as comments, since a wrong one would fail the first deploy. */
export async function draft(findings: Findings): Promise<DraftedConfig> {
  const { name, source, repository, candidates, components, team } = findings;
  const [chosen, ...others] = candidates;
  const text = (await Promise.all((chosen?.files ?? []).map(repository.read))).join("\n");
  const used = matches(text, /(?<!\$)\$\{([A-Za-z_]\w*)\}/g);
  const given = [...builtInVariables, ...components.flatMap((each) => componentVariableNames(each.name))];
  const unknown = used.filter((variable) => !given.includes(variable));
  // A field's whole value is a placeholder. Elsewhere it may be a script's own variable.
  const wholeValues = matches(text, /^[ -]*[\w./-]+: +["']?\$\{(\w+)\}["']? *\r?$/gm);
  const isCertain = (variable: string): boolean => wholeValues.includes(variable);
  // A server lets an Ingress or an HTTPRoute have only hosts in the domain of `url`.
  const needsUrl = used.includes("HOST") || used.includes("URL") || /^kind: *["']?(Ingress|HTTPRoute)\b/m.test(text);
  const images = ownImages(text, FIXED_IMAGE, findings);
  const pullSecrets = pullSecretsOf(text);
  // These two cannot do without their images by commit, so for them the guess is turned on.
  const guess = team || components.length > 0 ? "" : "# ";
  const values = (chosen?.type === "chart" ? chosen.files : [])
    .map((file) => posix.relative(chosen?.paths[0] ?? "", file))
    .filter((file) => /^(values[-._])?p?review([-._]values)?\.ya?ml$/.test(file));
  const forge = forgeLines(findings);
  const [[kind = "", place = ""] = []] = Object.entries(source);

  const project = [
    "source:",
    `  ${kind}: ${inline(place)}`,
    ...forge.source,
    ...(components.length > 0 ? ["components:"] : []),
    ...components.map((each) => `  ${inline(each.name)}: ${inline(each.place)}`),
    `manifests: ${chosen ? manifestsOf(chosen) : "deploy"}`,
    ...others.slice(0, 5).map((other) => `# manifests: ${manifestsOf(other)}`),
    ...(values.length > 0 ? [`helm: ${inline({ valuesFiles: values.slice(0, 1) })}`] : []),
    "# An environment that nobody has used for this long is removed.",
    "ttl: 7d",
    "# Each environment's link, and ${URL} and ${HOST} in the manifests. Use a domain of yours:",
    `${needsUrl ? "" : "# "}url: ${team?.url.protocol ?? "https:"}//\${ENVIRONMENT}.${team?.domain ?? "review.example.com"}`,
    "# Ready only once this path answers at that link:",
    `# checks: ${inline([{ path: probePath(text), status: 200 }])}`,
    ...(images.length > 0 ? ["# Run each commit's own image, if your pipeline tags it so:", `${guess}images:`] : []),
    ...images.map((image) => `${guess}  ${inline(image)}: ${inline(byCommit(image, components))}`),
    ...(pullSecrets.length > 0
      ? [
          "# The manifests' pull secrets, copied from Offshoot's namespace into each environment:",
          `${team ? "" : "# "}copy: ${inline(pullSecrets.map((each) => `secret/${each}`))}`,
        ]
      : []),
    ...parameterLines(unknown, isCertain),
    "# Share one existing namespace, where otherwise each environment gets its own:",
    "# namespace: review",
    ...forge.forge,
  ];
  const lines = [`# yaml-language-server: $schema=${SCHEMA_FILE}`, "projects:", `  ${inline(name)}:`];
  return {
    images: ownImages(text, ANY_IMAGE, findings),
    pullSecrets,
    text: [...lines, ...project.map((line) => `    ${line}`), ""].join("\n"),
    found: [
      `Project:   ${name}`,
      `Source:    ${place}`,
      ...(components.length > 0 ? [`With:      ${enumerate(components.map((each) => each.name))}`] : []),
      `Manifests: ${chosen ? `${enumerate(chosen.paths)}${chosen.type === "manifests" ? "" : ` (a ${chosen.type})`}` : "none found"}`,
      ...(guess ? [] : images.map((image) => `Image:     ${byCommit(image, components)}, if your pipeline tags it so`)),
      ...(others.length > 0 ? [`Not taken: ${enumerate(others.map(({ paths }) => paths.join(", ")))}`] : []),
    ],
    next: [
      ...(chosen ? [] : ["Put Kubernetes manifests, a Kustomization or a chart into deploy/, or correct `manifests`."]),
      ...(needsUrl && !team ? ["Put a domain of yours into `url`, since the manifests need a host."] : []),
      ...(unknown.length > 0 ? [`Look over \`parameters\`: the manifests have ${enumerate(unknown)}.`] : []),
      ...(images.length > 0 && guess
        ? [`Turn on \`images\`, so that a branch runs its own ${enumerate(images)}.`]
        : []),
    ],
  };
}
