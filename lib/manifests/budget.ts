import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { limits } from "@/lib/model/limits";
import { Unrenderable } from "./boundary";
import { overLimit } from "./limits";

const tooLarge = {
  code: "too-large",
  message: `The files to render are larger than the limit of ${limits.sourceBytes / 2 ** 20} MiB.`,
  fix: "Keep large data in an image or a volume. In a chart, list what it does not need in .helmignore.",
};

/** Counts all that one Kustomization or chart is made of: read, fetched and unpacked. */
export class Budget {
  private bytes = 0;
  private entries = 0;

  spend(bytes: number, file: string, entries: number = 0): void {
    if ((this.bytes += bytes) > limits.sourceBytes) throw new Unrenderable(tooLarge, file);
    if ((this.entries += entries) > limits.folderEntries) throw new Unrenderable(overLimit.entries, file);
  }

  async read(real: string, file: string): Promise<Buffer> {
    const content = await buffer(createReadStream(real, { end: limits.sourceBytes - this.bytes }));
    this.spend(content.length, file, 1);
    return content;
  }

  async collect(chunks: AsyncIterable<Uint8Array>, file: string): Promise<Buffer> {
    const all: Uint8Array[] = [];
    for await (const chunk of chunks) {
      this.spend(chunk.length, file);
      all.push(chunk);
    }
    return Buffer.concat(all);
  }
}
