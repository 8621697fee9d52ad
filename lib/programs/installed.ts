import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { catalog, thisPlatform, type ProgramName } from "./catalog";
import { runProgram } from "./run";

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Every program of this name on PATH, in order. A relative entry would run what lies in the current folder. */
export function onPath(name: string, path: string = process.env.PATH ?? ""): string[] {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const folders = new Set(path.split(delimiter).filter((folder) => isAbsolute(folder)));
  return [...folders].map((folder) => join(folder, file)).filter(isExecutable);
}

/** etcd 3.4 refuses to start on Arm without this. */
export const etcdVariables = process.arch === "x64" ? {} : { ETCD_UNSUPPORTED_ARCH: thisPlatform().arch };

/** Why a file will not do as this program: it is a dead shim, another machine's build, or too old. */
export async function faultOf(name: ProgramName, file: string, signal?: AbortSignal): Promise<string | undefined> {
  const { versionArgs, oldest } = catalog[name];
  // Even `kubectl version --client` opens the user's kubeconfig.
  const env = { ...etcdVariables, KUBECONFIG: process.platform === "win32" ? "NUL" : "/dev/null" };
  const result = await runProgram(file, versionArgs, { env, signal, timeoutMs: 30_000 }).catch(() => undefined);
  signal?.throwIfAborted();
  if (result?.code !== 0) return "it does not run";
  const found = /(\d+)\.(\d+)\.\d+/.exec(result.stdout);
  if (!found) return "it does not tell its version";
  const ahead = Number(found[1]) - oldest[0] || Number(found[2]) - oldest[1];
  return ahead < 0 ? `it is version ${found[0]}, and ${oldest.join(".")} or newer is needed` : undefined;
}
