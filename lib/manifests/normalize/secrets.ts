import { isUtf8 } from "node:buffer";
import { groupKind } from "@/lib/kube/object";
import { mapAt, removeAt, setAt } from "@/lib/kube/path";
import { requireTexts } from "@/lib/manifests/checks/metadata";
import { unfilledVariable } from "@/lib/manifests/checks/mistyped";
import { templateComplaint } from "@/lib/manifests/checks/templates";
import { problemAt } from "@/lib/manifests/manifest";
import type { ParsedManifest } from "@/lib/manifests/read";
import { variablesIn } from "@/lib/manifests/variables";
import { isBase64 } from "@/lib/manifests/yaml/scalars";
import type { Findings } from "@/lib/model/problem";

function checkEncoded(draft: ParsedManifest, field: string, plainField: string, findings: Findings): void {
  requireTexts(draft, [field], findings);
  for (const [key, value] of Object.entries(mapAt(draft.object, [field]) ?? {})) {
    const [path, text] = [[field, key], String(value)];
    const filled = draft.filled.find((each) => each.path[0] === field && each.path[1] === key);
    if (!isBase64(text)) {
      const [unfilled] = !filled && /^\$\{\w+\}$/.test(text) ? variablesIn(text) : [];
      const template = /^(\{\{|<%)/.test(text) ? templateComplaint(text) : undefined;
      const fix = `Move it to ${plainField}, which takes plain text, or encode it with \`base64\`.`;
      const complaint = unfilled
        ? unfilledVariable(`${field}.${key} must be base64`, unfilled)
        : (template ?? { code: "not-base64", message: `${field}.${key} is not valid base64.`, fix });
      findings.blockers.push(problemAt(draft, path, complaint));
      removeAt(draft.object, path);
      continue;
    }
    setAt(draft.object, path, text.replace(/[\r\n]/g, ""));
    // Many a plain password happens to be valid base64.
    if (filled && field === "data" && !isUtf8(Buffer.from(text, "base64"))) {
      const message = `data.${key} is filled in from ${filled.names.join(", ")} and read as base64, which gives no text.`;
      const fix = `Unless it is binary, move it to ${plainField}, which takes plain text.`;
      findings.warnings.push(problemAt(draft, path, { code: "not-base64", message, fix }));
    }
  }
}

/** Sends `stringData` as `data`, because the cluster never removes a key that leaves `stringData`. */
export function foldSecret(draft: ParsedManifest, findings: Findings): void {
  const { object, lineOf } = draft;
  if (groupKind(object) === "ConfigMap") checkEncoded(draft, "binaryData", "data", findings);
  if (groupKind(object) !== "Secret") return;
  checkEncoded(draft, "data", "stringData", findings);
  requireTexts(draft, ["stringData"], findings);
  const lines = new Map<unknown, number | undefined>();
  for (const [key, value] of Object.entries(mapAt(object, ["stringData"]) ?? {})) {
    if (Object.hasOwn(mapAt(object, ["data"]) ?? {}, key)) {
      const message = `The key ${key} is in both data and stringData. The one in stringData wins, as with kubectl.`;
      findings.warnings.push(
        problemAt(draft, ["data", key], { code: "repeated-key", message, fix: "Remove one of them." }),
      );
    }
    lines.set(key, lineOf(["stringData", key]));
    setAt(object, ["data", key], Buffer.from(String(value)).toString("base64"));
  }
  delete object.stringData;
  draft.lineOf = (path) => (path[0] === "data" ? lines.get(path[1]) : undefined) ?? lineOf(path);
}
