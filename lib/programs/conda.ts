import { join } from "node:path";
import { catalog, type ProgramName } from "./catalog";
import { isExecutable, onPath } from "./installed";
import { outputOf } from "./run";

/** The package managers that are here, the fastest first. Often one is only a shell function, which sets a variable. */
export function condaManagers(env: NodeJS.ProcessEnv): string[] {
  const named = ["micromamba", "mamba", "conda"].flatMap((name) => onPath(name, env.PATH ?? "").slice(0, 1));
  const behindFunctions = [env.MAMBA_EXE, env.CONDA_EXE].flatMap((file) => (file && isExecutable(file) ? file : []));
  return [...new Set([...named, ...behindFunctions])];
}

/** Installs programs under `scratch`, and gives the folder that they are in. */
export async function installFromConda(
  manager: string,
  names: readonly ProgramName[],
  scratch: string,
  signal?: AbortSignal,
): Promise<string> {
  const prefix = join(scratch, "prefix");
  const packages = new Set(names.map((name) => catalog[name].conda));
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  // A package cache of its own, so that two installs cannot meet, and the user's stays as it is.
  const env = { CONDA_PKGS_DIRS: join(scratch, "packages"), CONDA_REGISTER_ENVS: "false" };
  await outputOf(manager, [...args, ...packages], { env, signal, timeoutMs: 20 * 60_000 });
  return join(prefix, "bin");
}
