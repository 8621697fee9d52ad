import { formatPath, textAt, type Path } from "@/lib/kube/path";
import { limits } from "@/lib/model/limits";
import { problem, type Findings, type Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import { yieldIfBusy } from "@/lib/model/time-slice";
import { Unrenderable } from "./boundary";
import { encrypted, holdsCiphertext } from "./checks/ciphertext";
import { findTemplate } from "./checks/templates";
import { Expander, type Filled } from "./expand";
import { nameGenerated, preferHelmHook } from "./hooks";
import { RenderLedger, type YamlContext } from "./ledger";
import { isLimit, overLimit, Unreadable } from "./limits";
import { problemAt, type UnlocatedProblem, type Manifest } from "./manifest";
import { isObject, objectFaults, flattenLists } from "./objects";
import { unrenderedInput } from "./renderers";
import { whyUnusable } from "./unusable";
import type { Variables } from "./variables";
import { lineAt, type DocumentText } from "./yaml/documents";
import { parseFiles, treeOf, type FileDocument } from "./yaml/files";
import type { YamlNode } from "./yaml/tree";

/** An object as it was written, with every variable still text. */
export interface ParsedManifest extends Manifest {
  filled: Filled[];
}

const skipped = {
  extension: {
    code: "skipped-file",
    message: "This file looks like a manifest, and is skipped because its name does not end in .yaml, .yml or .json.",
    fix: "To deploy it, rename it or name it with -f; render a template first. Otherwise move it out of the folder.",
  },
  link: {
    code: "skipped-file",
    message: "This symlink is skipped because it points at nothing.",
    fix: "Correct it if it should lead to manifests, or else remove it.",
  },
  hidden: {
    code: "skipped-file",
    message: "This file looks like a manifest, and is skipped because it is in a hidden folder.",
    fix: "To deploy it, name its folder with -f, or move it.",
  },
};

const afterEnd = {
  code: "ignored-text",
  message: "What follows the line with ... is ignored up to the next ---, as kubectl ignores it.",
  fix: "To deploy it, replace the ... with ---.",
};

const notUtf8 = {
  code: "not-utf-8",
  message:
    "A character here is unreadable, probably because the file is not saved as UTF-8. It is deployed as U+FFFD, as with kubectl.",
  fix: "Save the file as UTF-8.",
};

class Reader implements Findings {
  readonly drafts: ParsedManifest[] = [];
  readonly warnings: Problem[] = [];
  readonly blockers: Problem[] = [];
  private readonly expander: Expander;
  private readonly started = performance.now();
  private objects = 0;
  private aliased = 0;
  private isChartOutput = false;
  private readonly generatedNames = new Map<string, number>();

  constructor(
    private readonly variables: Variables,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.expander = new Expander(variables);
  }

  /** False once a limit is passed. */
  async file(file: ManifestFile, documents: FileDocument[]): Promise<boolean> {
    // A chart's variables went into its values, and a value is never searched for variables itself.
    this.isChartOutput = file.renderedBy === "helm";
    this.expander.variables = this.isChartOutput ? undefined : this.variables;
    const [drafts, warnings, blockers] = [this.drafts.length, this.warnings.length, this.blockers.length];
    const withinLimits = await this.documents(file, documents);
    if (!file.renderedBy) return withinLimits;
    // A line of a program's output is not a line of the file that it is named after.
    for (const draft of this.drafts.slice(drafts)) draft.lineOf = () => undefined;
    for (const found of [...this.warnings.slice(warnings), ...this.blockers.slice(blockers)]) delete found.line;
    return withinLimits;
  }

  private async documents(
    { path: file, text, skipped: reason }: ManifestFile,
    documents: FileDocument[],
  ): Promise<boolean> {
    if (reason) this.warnings.push(problem({ ...skipped[reason], file }));
    const unusable = whyUnusable(text);
    if (unusable) {
      this.blockers.push(problem({ ...unusable, file }));
      return true;
    }
    let isTemplate = false;
    for (const document of documents) {
      try {
        await this.pace();
        this.document(file, document);
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        const template = isLimit(error.complaint) ? undefined : findTemplate(document.text, error.line ?? 1);
        const { complaint, line = 1 } = template ?? error;
        if (!(template && isTemplate))
          this.blockers.push(problem({ ...complaint, file, line: line + document.offset }));
        isTemplate ||= template !== undefined;
        if (isLimit(complaint)) return false;
        this.objects++;
      }
    }
    return true;
  }

  private async pace(): Promise<void> {
    if (this.objects > limits.objects) throw new Unreadable(overLimit.objects);
    if (performance.now() - this.started > limits.renderMilliseconds) throw new Unreadable(overLimit.time);
    await yieldIfBusy();
    this.signal?.throwIfAborted();
  }

  private document(file: string, document: FileDocument): void {
    const { text, offset, afterEnd: ignored } = document;
    const warn = (complaint: UnlocatedProblem, line: number): void =>
      void this.warnings.push(problem({ ...complaint, file, line: line + offset }));
    if (ignored) {
      this.objects++;
      return warn(afterEnd, lineAt(text, text.search(/\S/)));
    }
    const tree = treeOf(document);
    this.aliased += tree.aliased;
    if (this.aliased > limits.aliasValues) throw new Unreadable(overLimit.aliases, tree.root.line);
    for (const { line, ...complaint } of tree.warnings) warn(complaint, line);
    const garbled = text.includes("\ufffd") ? /^(?![ \t]*#).*\ufffd/m.exec(text) : null;
    if (garbled) warn(notUtf8, lineAt(text, garbled.index));
    if (tree.root.content === null) return void this.objects++;
    for (const node of flattenLists(tree.root)) {
      if (++this.objects > limits.objects) throw new Unreadable(overLimit.objects, node.line);
      this.object(file, node, { text, offset });
    }
  }

  private object(file: string, node: YamlNode, { text, offset }: Omit<DocumentText, "afterEnd">): void {
    const { value, filled, collisions, parametersOf, lineOf: lineInDocument } = this.expander.expand(node);
    const lineOf = (path: Path): number => lineInDocument(path) + offset;
    const unrendered = unrenderedInput(file, value);
    if (unrendered) return void this.blockers.push(unrendered);
    if (this.isChartOutput) preferHelmHook(value);
    nameGenerated(value, this.generatedNames);
    if (!isObject(value)) {
      if (holdsCiphertext(text))
        return void this.blockers.push(problem({ ...encrypted("This file"), file, line: lineOf([]) }));
      const faults = objectFaults(value);
      if (faults[0]?.code === "not-a-manifest" && findTemplate(text, node.line))
        throw new Unreadable(faults[0], node.line);
      const [kind, name] = [textAt(value, ["kind"]), textAt(value, ["metadata", "name"])];
      for (const { path, ...complaint } of faults) {
        const field = formatPath(path) || undefined;
        this.blockers.push(
          problem({ ...complaint, object: kind && name ? `${kind}/${name}` : kind, file, line: lineOf(path), field }),
        );
      }
      return;
    }
    const draft = { object: value, file, lineOf, parametersOf, filled };
    this.drafts.push(draft);
    for (const path of collisions) {
      const message = "Two keys here are the same once their variables are filled in. The last one wins.";
      this.warnings.push(
        problemAt(draft, path, { code: "repeated-key", message, fix: "Remove or rename one of them." }),
      );
    }
  }
}

/** The objects in these files, in order. Past a limit there are none. */
export async function readObjects(
  files: readonly ManifestFile[],
  variables: Variables,
  { signal, ledger = new RenderLedger() }: YamlContext = {},
): Promise<Findings & { drafts: ParsedManifest[] }> {
  let bytes = 0;
  const tooMuch = files.find(({ text }) => (bytes += Buffer.byteLength(text)) > limits.manifestBytes);
  if (tooMuch) return { drafts: [], warnings: [], blockers: [problem({ ...overLimit.bytes, file: tooMuch.path })] };
  let documents: FileDocument[][];
  try {
    const usable = files.map(({ path, text }) => ({ path, text: whyUnusable(text) ? "" : text }));
    documents = await parseFiles(usable, limits.tokens - ledger.inputTokens, { signal, ledger });
  } catch (error) {
    if (!(error instanceof Unrenderable)) throw error;
    if (files.some(({ path, renderedBy }) => renderedBy && path === error.problem.file)) delete error.problem.line;
    return { drafts: [], warnings: [], blockers: error.problems };
  }
  ledger.documents = new Map(documents.flat().flatMap(({ key, parsed }) => (parsed ? [[key, parsed]] : [])));
  const reader = new Reader(variables, signal);
  for (const [index, file] of files.entries()) {
    if (!(await reader.file(file, documents[index] ?? [])))
      return { drafts: [], warnings: [], blockers: reader.blockers.slice(-20) };
  }
  return { drafts: reader.drafts, warnings: reader.warnings, blockers: reader.blockers };
}
