import { join } from "node:path";
import satisfies from "semver/functions/satisfies";
import validRange from "semver/ranges/valid";
import { eachReference, Unrenderable, type Budget } from "@/lib/manifests/boundary";
import { readData } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import type { YamlContext } from "@/lib/manifests/ledger";
import { unpackChart } from "./pack";
import { dependenciesOf, descriptorNames, identityOf, type Chart, type ChartFiles, type Dependency } from "./chart";
import { checkSchema, checkUsable } from "./checks";

export interface Assembly {
  budget: Budget;
  reading: YamlContext;
  fetch(dependency: Dependency): Promise<Buffer>;
}

const DEEPEST = 20;

function fits(version: string, range: string): boolean {
  const written = range.replaceAll(",", " ");
  // Helm knows ranges that npm's rules do not, and is left to judge those.
  return (
    !version || validRange(written) === null || satisfies(version, written, { includePrerelease: true, loose: true })
  );
}

/** What charts/ holds, by its name there: an archive, or a folder's files. Helm skips names with `_` or `.` first. */
function takeSubcharts(files: ChartFiles): Map<string, Buffer | ChartFiles> {
  const found = new Map<string, Buffer | ChartFiles>();
  for (const [path, content] of files) {
    const [, name, rest] = /^charts\/([^/]+)(?:\/(.+))?$/s.exec(path) ?? [];
    if (name === undefined) continue;
    files.delete(path);
    if (/^[_.]/.test(name)) continue;
    const folder = found.get(name);
    if (rest !== undefined) found.set(name, (folder instanceof Map ? folder : new Map()).set(rest, content));
    else if (name.endsWith(".tgz")) found.set(name, content);
  }
  return found;
}

function missingDependency({ name, repository, file, line }: Dependency): Unrenderable {
  const where = repository ? `${repository} has no such chart` : "it names no repository";
  const message = `The dependency ${name} is not in charts/, and ${where}.`;
  const fix = "Correct its repository, or commit it to charts/.";
  return new Unrenderable({ code: "missing-dependency", message, fix }, file, line);
}

/** Helm writes its output into folders of these names, and before 3.14.1 it let them lead anywhere. */
function checkNames(chart: Omit<Chart, "subcharts">): void {
  const names = [identityOf(chart).name, ...dependenciesOf(chart).map(({ alias = "" }) => alias)];
  const stray = names.find((name) => /[/\\]|^\.\.?$/.test(name));
  if (stray === undefined) return;
  const complaint = {
    code: "bad-chart",
    message: `${JSON.stringify(stray)} cannot be a chart's name.`,
    fix: "Rename it.",
  };
  throw new Unrenderable(complaint, join(chart.shown, "Chart.yaml"));
}

/** Unpacks a chart's subcharts, fetches those that are missing, and checks each one's schema. */
export async function assemble(from: Omit<Chart, "subcharts">, assembly: Assembly, depth: number = 0): Promise<Chart> {
  const { shown, files } = from;
  if (depth > DEEPEST) {
    const message = `Subcharts are nested deeper than the limit of ${DEEPEST} levels.`;
    throw new Unrenderable({ code: "too-deep", message, fix: "Look for a chart that depends on itself." }, shown);
  }
  files.delete(".helmignore");
  checkUsable(from);
  checkSchema(from);
  // They count towards the environment's tokens.
  for (const [name, content] of files)
    if (descriptorNames.includes(name)) await readData(decodeText(content), join(shown, name), assembly.reading);
  checkNames(from);
  const subchart = async (name: string, content: Buffer | ChartFiles): Promise<Chart> => {
    const place = join(shown, "charts", name);
    const isFolder = content instanceof Map;
    const inner = isFolder ? content : await unpackChart(content, place, assembly.budget);
    return assemble({ shown: place, files: inner, packed: from.packed || !isFolder }, assembly, depth + 1);
  };
  let subcharts: Chart[] = [];

  const dependencies = dependenciesOf(from);
  const locked = dependenciesOf(from, ["Chart.lock", "requirements.lock"]);
  const meets = (chart: Chart, { name, version, repository }: Dependency): boolean =>
    identityOf(chart).name === name && (/^(file:|$)/i.test(repository) || fits(identityOf(chart).version, version));
  const provide = async (dependency: Dependency): Promise<void> => {
    if (subcharts.some((chart) => meets(chart, dependency))) return;
    if (/^(file:|$)/i.test(dependency.repository)) throw missingDependency(dependency);
    const pin = locked.find(({ name, version }) => name === dependency.name && fits(version, dependency.version));
    const archive = await assembly.fetch({ ...dependency, version: pin?.version ?? dependency.version });
    // A version that the chart has moved on from would be rendered beside the new one.
    subcharts = subcharts.filter(
      (chart) => identityOf(chart).name !== dependency.name || dependencies.some((other) => meets(chart, other)),
    );
    subcharts.push(await subchart(dependency.name, archive));
  };
  const committed = takeSubcharts(files);
  const unread = new Set(committed.keys());
  const read = async ([name, content]: [string, Buffer | ChartFiles]): Promise<void> => {
    subcharts.push(await subchart(name, content));
    unread.delete(name);
  };
  // A committed subchart that could not be assembled is not missing.
  const mayBeMissing = ({ name }: Dependency): boolean => ![...unread].some((file) => file.startsWith(name));
  const readCommitted = (): Promise<void> => eachReference(committed, read);
  const fetchMissing = (): Promise<void> => eachReference(dependencies.filter(mayBeMissing), provide);
  await eachReference([readCommitted, fetchMissing], (step) => step());
  return { ...from, subcharts };
}
