import { Unrenderable } from "./boundary";
import { Expander, type Expanded } from "./expand";
import { Unreadable } from "./limits";
import { requireUsable } from "./unusable";
import type { Variables } from "./variables";
import { documentsOf } from "./yaml/documents";
import { parseYamlDocument } from "./yaml/parse";

/** The documents of a YAML file that holds no manifests, such as a Kustomization. Without `variables`, none is filled in. */
export function readData(text: string, file: string, variables?: Variables): Expanded[] {
  const expander = new Expander(variables);
  return [...documentsOf(requireUsable(text, file))].map(({ text: document, offset }) => {
    try {
      const expanded = expander.expand(parseYamlDocument(document).root);
      return { ...expanded, lineOf: (path) => expanded.lineOf(path) + offset };
    } catch (error) {
      throw error instanceof Unreadable ? new Unrenderable(error.complaint, file, (error.line ?? 1) + offset) : error;
    }
  });
}
