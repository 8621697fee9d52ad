import { execFile, spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

const root = join(import.meta.dirname, "..", "..");
export const cli = join(root, "dist", "cli.js");

/** A file's new text, a change to its text, or null to remove it. */
type Edit = string | ((text: string) => string) | null;

interface DemoOptions {
  /** Kept after `stop`. By default a new folder, which is removed. */
  data?: string;
  port?: number;
  args?: string[];
  env?: NodeJS.ProcessEnv;
  /** What to run in place of `node dist/cli.js demo`. */
  command?: string[];
  cwd?: string;
}

export type Demo = Awaited<ReturnType<typeof startDemo>>;

const output = async (program: string, args: string[]) =>
  (await promisify(execFile)(program, args, { maxBuffer: 1 << 28 })).stdout;

/** Resolves with all that it printed, once that has the address. */
function untilAddress(child: ChildProcess) {
  let printed = "";
  return new Promise<() => string>((resolve, reject) => {
    for (const stream of [child.stdout!, child.stderr!]) {
      stream.setEncoding("utf8").on("data", (chunk: string) => {
        printed += chunk;
        if (/^http\S+\n/m.test(printed)) resolve(() => printed);
      });
    }
    child.on("error", reject);
    child.on("close", (code) => reject(new Error(`The demo ended with exit code ${code}:\n${printed}`)));
  });
}

/** Commits in a work tree of its own, so that tests may commit to different branches at once. */
async function commit(repository: string, branch: string, message: string, edits: Record<string, Edit>) {
  const tree = await mkdtemp(join(tmpdir(), "offshoot-tree-"));
  const settings = ["user.name=developer", "user.email=developer@example.com", "commit.gpgsign=false"];
  const git = (...args: string[]) => output("git", ["-C", tree, ...settings.flatMap((each) => ["-c", each]), ...args]);
  try {
    await git("clone", "--quiet", "--shared", repository, ".");
    await git("switch", "--quiet", branch).catch(() => git("switch", "--quiet", "--create", branch));
    for (const [file, edit] of Object.entries(edits)) {
      const path = join(tree, file);
      await mkdir(dirname(path), { recursive: true });
      if (edit === null) await rm(path);
      else await writeFile(path, typeof edit === "string" ? edit : edit(await readFile(path, "utf8")));
    }
    await git("add", "--all");
    await git("commit", "--quiet", "--allow-empty", "--no-verify", "--message", message);
    const receive = "--receive-pack=git -c receive.denyCurrentBranch=updateInstead receive-pack";
    await git("push", "--quiet", "--no-verify", receive, "origin", branch);
    return (await git("rev-parse", "HEAD")).trim();
  } finally {
    await rm(tree, { recursive: true, force: true });
  }
}

/** Starts the built `offshoot demo`, as a user would, and waits for its address. */
export async function startDemo(options: DemoOptions = {}) {
  const data = options.data ?? (await mkdtemp(join(tmpdir(), "offshoot-demo-")));
  const token = randomBytes(24).toString("hex");
  const [program, ...first] = options.command ?? [process.execPath, cli, "demo"];
  const args = [...first, "--data", data, "--port", String(options.port ?? 0), ...(options.args ?? [])];
  const env = { ...process.env, OFFSHOOT_ADMIN_TOKEN: token, ...options.env };
  const child = spawn(program!, args, { cwd: options.cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");

  async function stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    child.kill(signal);
    const [code] = await exited;
    if (!options.data) await rm(data, { recursive: true, force: true, maxRetries: 5 });
    return code;
  }

  const printed = await untilAddress(child).catch(async (error) => {
    await stop();
    throw error;
  });
  const address = /^http\S+$/m.exec(printed())![0];
  const path = (title: string) => new RegExp(`^ *${title}: +(.+)$`, "m").exec(printed())?.[1] ?? "";
  const kubeconfig = path("Kubeconfig");
  const repository = path("Repository");
  return {
    /** The link that signs in. */
    address,
    origin: new URL(address).origin,
    /** A bearer token with every right. */
    token,
    kubeconfig,
    repository,
    config: path("Config"),
    pid: child.pid!,
    printed,
    kubectl: (...rest: string[]) => output("kubectl", ["--kubeconfig", kubeconfig, ...rest]),
    /** Gives the new commit. A branch that does not exist is made from main. */
    commit: (branch: string, message: string, edits: Record<string, Edit> = {}) =>
      commit(repository, branch, message, edits),
    /** The same in a repository of the project with components. */
    commitTo: (name: "deploy" | "web" | "api", branch: string, message: string) =>
      commit(join(path("Components"), name), branch, message, {}),
    stop,
  };
}
