import { spawn } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { cli } from "./demo";

const prelude = `offshoot() { "$NODE" "$CLI" "$@"; }\nset -eo pipefail\ntrap 'echo "That was: $BASH_COMMAND"' ERR\n`;

/** Those of a pipeline that runs these tests, and those that would lead out of the test's own folders and cluster. */
const foreign = /^(CI$|CI_|GITLAB_|GITHUB_|OFFSHOOT_(?!REGISTRIES)|XDG_(DATA|CONFIG)_|GIT_)/;

/** Runs commands as a reader would: on a terminal, with a yes to each question. Gives the screen, and throws if one fails. */
export async function typeIn(script: string, { cwd, env }: { cwd: string; env: Record<string, string> }) {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !foreign.test(name)));
  const own = { NODE: process.execPath, CLI: cli, SCRIPT: prelude + script, SHELL: "/bin/sh", TERM: "dumb" };
  const child = spawn("script", ["-qec", 'bash -c "$SCRIPT"', "/dev/null"], {
    cwd,
    env: { ...(inherited as NodeJS.ProcessEnv), ...own, ...env },
    timeout: 170_000,
  });
  let screen = "";
  let answered = 0;
  child.stdin.on("error", () => {});
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    screen += text;
    for (const asked = screen.split("[y/N]").length - 1; answered < asked; answered++) child.stdin.write("y\n");
  });
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`A command ended with ${code}:\n${screen}`);
  return stripVTControlCharacters(screen);
}
