import { delay } from "@/lib/model/waiting";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 10_000;

/** Imports a part that the page works without. While the server is out of reach it keeps trying, and the page stays up. */
export async function loadChunk<Module>(load: () => Promise<Module>): Promise<Module> {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      return await load();
    } catch (error) {
      if (!(error instanceof Error && error.name === "ChunkLoadError")) throw error;
      await delay(pause, undefined);
    }
  }
}
