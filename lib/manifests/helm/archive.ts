import { buffer } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { extract } from "tar-stream";
import { Unrenderable } from "@/lib/manifests/boundary";
import type { Budget } from "@/lib/manifests/budget";
import { isPointer, lfsPointer } from "@/lib/manifests/unusable";
import { isPlainPath, type ChartFiles } from "./chart";

/** The files of a packed chart, without the folder that they are all in. Nothing touches the disk. */
export async function unpackChart(archive: Buffer, file: string, budget: Budget): Promise<ChartFiles> {
  if (isPointer(archive)) throw new Unrenderable(lfsPointer, file);
  const fix = "Make it again with `helm package`.";
  const files: ChartFiles = new Map();
  try {
    const entries = extract();
    entries.end(await budget.collect(createGunzip().end(archive), file));
    for await (const entry of entries) {
      const { name, type } = entry.header;
      const content = await buffer(entry);
      budget.spend(0, file, 1);
      if (type === "directory") continue;
      const path = name.replace(/^\.\//, "");
      if (type !== "file" || !isPlainPath(path)) {
        const message = `The archive holds ${JSON.stringify(name)}, which is a link or leads out of the chart.`;
        throw new Unrenderable({ code: "outside-source", message, fix }, file);
      }
      if (path.includes("/")) files.set(path.slice(path.indexOf("/") + 1), content);
    }
  } catch (error) {
    if (error instanceof Unrenderable) throw error;
    files.clear();
  }
  if (files.has("Chart.yaml")) return files;
  throw new Unrenderable({ code: "bad-chart", message: "This is not a packed Helm chart.", fix }, file);
}
