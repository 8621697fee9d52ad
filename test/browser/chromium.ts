import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const names = ["chromium", "chromium-browser", "google-chrome"];

/** Undefined leaves it to Playwright, which uses its own download or says how to get one. */
export function chromiumPath(): string | undefined {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  return process.env.OFFSHOOT_CHROMIUM || onPath.find((path) => existsSync(path));
}
