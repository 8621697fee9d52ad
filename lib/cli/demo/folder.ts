import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { invalid } from "@/lib/model/error";
import { holdFolder } from "@/lib/sandbox/data-folder";

export interface DemoFolder {
  path: string;
  cluster: string;
  secondCluster: string;
  shop: string;
  /** Holds the repositories of the project with components. */
  tickets: string;
  config: string;
  release(): Promise<void>;
}

function usualFolder(): string {
  const { XDG_DATA_HOME: base } = process.env;
  return join(base && isAbsolute(base) ? base : join(homedir(), ".local", "share"), "offshoot", "demo");
}

/** Holds the demo's data folder. Each of the user's own contexts gets one inside it, so their examples stay apart. */
export async function openDemoFolder(data?: string, context?: string): Promise<DemoFolder> {
  // A shell leaves the tilde of --data=~/x as it is.
  const top = data ? resolve(data.replace(/^~(?=\/|$)/, homedir)) : usualFolder();
  const path = context ? join(top, `context-${encodeURIComponent(context)}`) : top;
  const release = await holdFolder(path);
  const parts = {
    cluster: join(path, "cluster"),
    secondCluster: join(path, "second-cluster"),
    shop: join(path, "shop"),
    tickets: join(path, "tickets"),
    config: join(path, "offshoot.yaml"),
  };

  const marker = join(path, ".offshoot-demo");
  const foreign = existsSync(marker) ? undefined : Object.values(parts).find((part) => existsSync(part));
  if (foreign) {
    await release();
    throw invalid(
      "bad-data-folder",
      `${foreign} was not made by the demo, which would write over it.`,
      "Give --data a new or empty folder.",
    );
  }
  await writeFile(marker, "This folder holds the data of `offshoot demo`. Delete it to start afresh.\n");
  return { ...parts, path, release };
}
