import { stringify } from "yaml";

export function printYaml(value: unknown): string {
  // Kubernetes reads YAML 1.1, where an unquoted `yes` or `0644` is not text.
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false, version: "1.1" });
}
