import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import ts from "typescript";

const root = join(import.meta.dirname, "..");

/**
 * The project's own file that an import names, if it names one.
 * @param {string} from
 * @param {string} specifier
 */
function resolveImport(from, specifier) {
  if (!/^(@\/|\.)/.test(specifier)) return undefined;
  const base = specifier.startsWith("@/") ? join(root, specifier.slice(2)) : join(dirname(from), specifier);
  return [`${base}.ts`, `${base}.tsx`].find(existsSync);
}

/**
 * Each file is read once in a run. An editor's linter sees changes to other files once it is restarted.
 * @type {Map<string, string[]>}
 */
const graph = new Map();

/** @param {string} file */
function importsOf(file) {
  let imports = graph.get(file);
  if (!imports) {
    const { importedFiles } = ts.preProcessFile(readFileSync(file, "utf8"));
    imports = importedFiles.flatMap(({ fileName }) => resolveImport(file, fileName) ?? []);
    graph.set(file, imports);
  }
  return imports;
}

/**
 * A chain of imports from one file to another, if there is one.
 * @param {string} from
 * @param {string} to
 * @param {Set<string>} seen
 * @returns {string[] | undefined}
 */
function findChain(from, to, seen = new Set()) {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  for (const next of importsOf(from)) {
    const chain = findChain(next, to, seen);
    if (chain) return [from, ...chain];
  }
  return undefined;
}

/**
 * `import/no-cycle` passes over imports of types, which send a reader in a circle just the same.
 * @type {import("eslint").Rule.RuleModule}
 */
const noImportCycle = {
  create(context) {
    /** @param {import("eslint").Rule.Node} node */
    const check = (node) => {
      const specifier = "source" in node && node.source?.type === "Literal" && node.source.value;
      const target = typeof specifier === "string" && resolveImport(context.filename, specifier);
      const chain = target && findChain(target, context.filename);
      if (!chain) return;
      const files = chain.map((file) => relative(root, file)).join(" → ");
      context.report({
        node,
        message: `This import leads back here: ${files}. Move what both need to one side.`,
      });
    };
    return { "ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration": check };
  },
};

export default { rules: { "no-import-cycle": noImportCycle } };
