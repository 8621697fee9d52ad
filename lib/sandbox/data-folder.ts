import { hash } from "node:crypto";
import { access, constants, mkdir, readFile, realpath, rename, rm, writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { OffshootError } from "@/lib/model/error";
import { close, tryListen } from "./ports";

/** Only its owner may read it, and a crash leaves the old content or the new. */
export async function writePrivately(file: string, content: string): Promise<void> {
  await writeFile(`${file}.new`, content, { mode: 0o600 });
  await rename(`${file}.new`, file);
}

function askHolder(path: string): Promise<string | undefined> {
  const timedOut = new Error("The holder of the folder did not answer.");
  const socket = connect(path).setTimeout(2000, () => socket.destroy(timedOut));
  // A holder that is suspended says nothing, and still holds the folder.
  return text(socket).catch((error: unknown) => (error === timedOut ? "" : undefined));
}

/**
 * Makes the folder and holds it for this process, until the function that it gives is called. The lock is a listening
 * socket, so the system releases it when the process dies.
 */
export async function holdFolder(directory: string): Promise<() => Promise<void>> {
  const real = await mkdir(directory, { recursive: true, mode: 0o700 })
    .then(() => access(directory, constants.W_OK))
    .then(() => realpath(directory))
    .catch((error: Error) => {
      throw new OffshootError({
        class: "invalid",
        code: "bad-data-folder",
        message: `${directory} cannot be used as the data folder: ${error.message}.`,
        fix: "Choose a folder that you may write to with --data.",
      });
    });
  const name = `offshoot-${hash("sha256", real).slice(0, 24)}`;
  const abstract = process.platform === "linux";
  const path = abstract ? `\0${name}` : join(process.platform === "win32" ? "\\\\.\\pipe" : tmpdir(), name);
  const server = createServer((socket) => socket.on("error", () => undefined).end(String(process.pid))).unref();

  while (!(await tryListen(server, { path }))) {
    const holder = await askHolder(path);
    if (holder !== undefined) {
      throw new OffshootError({
        class: "conflict",
        code: "sandbox-running",
        message: `Offshoot is already running on the data in ${directory}${holder && `, as process ${holder}`}.`,
        fix: "Use that one, or stop it with Ctrl-C, or give this one a folder of its own with --data.",
      });
    }
    if (!abstract) await rm(path, { force: true });
  }
  return () => close(server);
}

const port = z.number().int().min(1024).max(65_535).optional();
const SandboxState = z.object({ apiPort: port, pagesPort: port, token: z.string().regex(/^\w+$/).optional() });
export type SandboxState = z.infer<typeof SandboxState>;

/** What stays the same between starts, so that kubeconfigs and links go on working. All of it can be made anew. */
export function readSandboxState(directory: string): Promise<SandboxState> {
  return readFile(join(directory, "sandbox.json"), "utf8")
    .then((content) => SandboxState.parse(JSON.parse(content)))
    .catch(() => ({}));
}

export function saveSandboxState(directory: string, state: SandboxState): Promise<void> {
  return writePrivately(join(directory, "sandbox.json"), JSON.stringify(state));
}
