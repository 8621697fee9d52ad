import { reportIssue, listOf, textThat } from "./fields";

const form = /^(?:([a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?)\/)?([A-Za-z]+)\/([a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?)$/;

interface CopySource {
  kind: "Secret" | "ConfigMap";
  /** The control namespace if absent. */
  from?: string;
  name: string;
}

function read(text: string): CopySource | undefined {
  const [, from, kind = "", name = ""] = form.exec(text.trim()) ?? [];
  if (/^secrets?$/i.test(kind)) return { kind: "Secret", from, name };
  return /^(configmaps?|cm)$/i.test(kind) ? { kind: "ConfigMap", from, name } : undefined;
}

export const CopyList = listOf(
  textThat(
    (text) => read(text) !== undefined,
    "a Secret or a ConfigMap",
    "Write secret/NAME or configmap/NAME for one in the control namespace, or NAMESPACE/secret/NAME.",
  ),
)
  .default([])
  .transform((texts, context): CopySource[] => {
    const sources = new Map<string, CopySource>();
    texts.forEach((text, index) => {
      const source = read(text);
      if (!source) return;
      const label = `${source.kind}/${source.name}`;
      const earlier = sources.get(label);
      const quoted = JSON.stringify(text);
      if (source.from === undefined && source.name.startsWith("offshoot-"))
        reportIssue(context, [index], `is ${quoted}, a name that is reserved for Offshoot's own objects`, {
          fix: "Those are never copied. Give yours a name that does not start with offshoot-.",
        });
      else if (earlier && earlier.from !== source.from)
        reportIssue(context, [index], `would be a second ${label} in each environment`, {
          fix: "A copy keeps its name, so list only one of the two.",
        });
      sources.set(label, source);
    });
    return [...sources.values()];
  });
