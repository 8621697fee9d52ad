import { readFile } from "node:fs/promises";
import type { Command } from "commander";
import { decodeText } from "@/lib/manifests/encoding";
import type { HelmValues } from "@/lib/model/request";
import { usageError } from "./invocation";
import { collectFilled } from "./flags";

export interface HelmFlags {
  values?: string[];
  setValue?: string[];
  setString?: string[];
  allowAddress?: string[];
}

export function addHelmFlags(command: Command): Command {
  return command
    .optionsGroup("Charts and Kustomizations:")
    .option("--values <file>", "a values file for the chart (repeatable)", collectFilled)
    .option("--set-value <path=value>", "a chart's value, as Helm's --set (repeatable)", collectFilled)
    .option("--set-string <path=value>", "the same, always as text (repeatable)", collectFilled)
    .option("--allow-address <url>", "allow dependencies, bases and image lookups here (repeatable)", collectFilled);
}

async function readValues(path: string): Promise<{ path: string; text: string }> {
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    const why = error.code === "ENOENT" ? "does not exist" : `cannot be read (${error.code})`;
    throw usageError(`The values file ${path} ${why}.`, "Give --values a file's path, from the current folder.");
  });
  return { path, text: decodeText(bytes) };
}

export async function helmValues({ values, setValue, setString }: HelmFlags): Promise<HelmValues | undefined> {
  if (!values && !setValue && !setString) return undefined;
  if ([...(setValue ?? []), ...(setString ?? [])].some((assignment) => assignment.indexOf("=") < 1)) {
    throw usageError("A chart's value needs a path before an equals sign.", "Write --set-value image.tag=1.2.");
  }
  return { files: values && (await Promise.all(values.map(readValues))), set: setValue, setString };
}
