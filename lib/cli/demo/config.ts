import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseDocument, type Document } from "yaml";
import type { Sandbox } from "@/lib/sandbox/sandbox";

/** These need the sandbox's stand-in for an ingress controller. */
const SANDBOX_KEYS = [
  ["gate"],
  ["projects", "shop", "access"],
  ["projects", "tickets", "access"],
  ["projects", "tickets", "checks"],
];

/** A file with a fault stays as it is, for the server to report. */
function edited(text: string, edit: (document: Document) => void): string {
  const document = parseDocument(text);
  if (document.errors.length > 0) return text;
  edit(document);
  return document.toString({ lineWidth: 0 });
}

function addSecondCluster(document: Document, { kubeconfig, pagesPort }: Sandbox): void {
  const url = `http://\${ENVIRONMENT}.localhost:${pagesPort}`;
  document.setIn(["clusters", "second"], document.createNode({ kubeconfig, url }));
  if (document.hasIn(["projects", "tickets"]) && !document.hasIn(["projects", "tickets", "cluster"]))
    document.setIn(["projects", "tickets", "cluster"], document.createNode(["default", "second"], { flow: true }));
}

/** Copies the examples' offshoot.yaml unless it is there, and points its links at the sandboxes' pages. */
export async function writeConfig(examples: string, config: string, [first, second]: Sandbox[]): Promise<void> {
  const before = await readFile(config, "utf8").catch(() => undefined);
  let text = before ?? (await readFile(join(examples, "offshoot.yaml"), "utf8"));
  if (first) text = text.replace(/(?<=\$\{ENVIRONMENT\}\.localhost)(:\d+)?/g, `:${first.pagesPort}`);
  else if (before === undefined)
    text = edited(text, (document) => SANDBOX_KEYS.forEach((key) => document.deleteIn(key)));
  if (second) text = edited(text, (document) => addSecondCluster(document, second));
  if (text !== before) await writeFile(config, text);
}
