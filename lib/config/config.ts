import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import type { z } from "zod";
import { decodeText } from "@/lib/manifests/encoding";
import { whyUnusable } from "@/lib/manifests/unusable";
import { invalid, OffshootError } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import { count } from "@/lib/model/text";
import { readYaml, type ConfigDocument } from "./yaml";
import { Config, type Project } from "./project";

const shapes: Record<string, { name: string; fix: string }> = {
  string: { name: "one value", fix: "Write it on the key's line, in quotes if it holds { } [ ] or a colon." },
  array: { name: "a list", fix: "Write it as [a, b], or as one `- item` a line." },
  map: { name: "a map", fix: "Write one `key: value` a line, indented under it, with a space after each colon." },
};

const examples: Record<string, string> = {
  source: "Write source: {git: https://gitlab.example.com/acme/shop.git} or source: {directory: ./shop}.",
  clientId: "Copy it from the application that you registered with the identity provider.",
  projects: "Under `projects:`, write each project's name as a key, with its `source` indented below it.",
};

function explain(issue: z.core.$ZodIssue, { lineOf }: ConfigDocument, file: string): Problem {
  const field = issue.path.map(String).join(".");
  const subject = field || "The file";
  const place = { file, line: lineOf(issue.path), field: field || undefined };
  if (issue.code === "invalid_type") {
    const shape = shapes[issue.expected] ?? shapes.map;
    const message = issue.input === undefined ? `${subject} is missing.` : `${subject} must be ${shape?.name}.`;
    return problem({
      code: "bad-value",
      message,
      fix: examples[String(issue.path.at(-1))] ?? shape?.fix ?? "",
      ...place,
    });
  }
  const advice = issue.code === "custom" ? issue.params : undefined;
  return problem({
    code: String(advice?.code ?? "bad-value"),
    message: `${subject} ${issue.message}.`,
    fix: String(advice?.fix ?? "Correct it."),
    ...place,
  });
}

function refusal(file: string, found: Problem[]): OffshootError {
  const problems = found.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0));
  return new OffshootError({
    class: "invalid",
    code: "bad-config",
    message: `${file} has ${count(problems.length, "problem")}.`,
    fix: "Correct the file and try again.",
    problems,
  });
}

async function readText(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    const reasons: Record<string, string> = {
      ENOENT: "does not exist",
      EISDIR: "is a folder",
      EACCES: "may not be read",
    };
    const reason = reasons[error.code ?? ""] ?? `cannot be read: ${error.message}`;
    const fix = "Give --config the path of an offshoot.yaml that you may read.";
    throw invalid("bad-config", `The configuration file ${file} ${reason}.`, fix);
  });
  return decodeText(bytes);
}

function absolute(path: string, folder: string): string {
  return resolve(folder, path.replace(/^~(?=\/|$)/, homedir));
}

function anchoredHelm(helm: NonNullable<Project["helm"]>, folder: string): Project["helm"] {
  const repositories = helm.repositories.map((each) =>
    each.passwordFile ? { ...each, passwordFile: absolute(each.passwordFile, folder) } : each,
  );
  return { ...helm, repositories, configFolder: resolve(folder) };
}

function anchored<Place extends { git?: string }>(place: Place, folder: string): Place {
  // Git's own rule: a colon before the first slash makes it a URL or host:path, unless that is a drive's letter.
  return !place.git || /^[^/\\]{2,}:/.test(place.git) ? place : { ...place, git: absolute(place.git, folder) };
}

/** All of offshoot.yaml. */
export type Settings = Omit<z.output<typeof Config>, "projects"> & { projects: Project[] };

/** Throws `bad-config`, with every fault of the file as a problem. */
export async function readConfig(file: string, bytes?: Buffer): Promise<Settings> {
  const text = bytes ? decodeText(bytes) : await readText(file);
  const unusable = whyUnusable(text);
  if (unusable) throw refusal(file, [problem({ ...unusable, file })]);
  const document = readYaml(text, file);
  if (document.problems.length > 0 && document.value === undefined) throw refusal(file, document.problems);
  const parsed = Config.safeParse(document.value, { reportInput: true });
  const problems = [
    ...document.problems,
    ...(parsed.error?.issues ?? []).map((issue) => explain(issue, document, file)),
  ];
  if (!parsed.success || problems.length > 0) throw refusal(file, problems);
  const folder = dirname(file);
  const projects = Object.entries(parsed.data.projects).map(([name, project]) => ({
    ...project,
    name,
    helm: project.helm && anchoredHelm(project.helm, folder),
    source:
      "git" in project.source
        ? anchored(project.source, folder)
        : { directory: absolute(project.source.directory, folder) },
    components: Object.fromEntries(
      Object.entries(project.components).map(([key, each]) => [key, anchored(each, folder)]),
    ),
  }));
  const clusters = Object.entries(parsed.data.clusters).map(([name, each]) => [
    name,
    each.kubeconfig ? { ...each, kubeconfig: absolute(each.kubeconfig, folder) } : each,
  ]);
  return { ...parsed.data, projects, clusters: Object.fromEntries(clusters) };
}
