import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { TestContext } from "vitest";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";

const cli = join(import.meta.dirname, "..", "..", "..", "dist", "cli.js");
const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

export const configMap = (name: string, data: Record<string, string> = { key: "value" }, rest = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name },
  data,
  ...rest,
});

export const deployment = (name: string, container = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: "app", image: "web:1", ...container }] },
    },
  },
});

export const documents = (...objects: object[]) => objects.map((object) => JSON.stringify(object)).join("\n---\n");

/** A user with a working folder and a control namespace of their own, who runs the built command line. */
export function user({ onTestFinished, expect }: TestContext) {
  const folder = mkdtempSync(join(tmpdir(), "offshoot-cli-"));
  const name = uniqueName("cli");
  const control = `${name}-control`;
  const env: Record<string, string | undefined> = {
    OFFSHOOT_NAMESPACE: control,
    XDG_CACHE_HOME: join(folder, "cache"),
    XDG_CONFIG_HOME: join(folder, "config"),
    OFFSHOOT_SERVER: undefined,
    FORCE_COLOR: undefined,
    NO_COLOR: undefined,
    CI: undefined,
    // These tests may themselves run in a pipeline.
    ...Object.fromEntries(
      Object.keys(process.env).flatMap((key) => (/^(CI|GITLAB|GITHUB)_/.test(key) ? [[key, undefined]] : [])),
    ),
    TERM: "xterm",
  };
  onTestFinished(async () => {
    rmSync(folder, { recursive: true, force: true });
    await kubectl(["delete", "namespace", name, control, "--ignore-not-found", "--wait=false"]);
  });

  function launch(program: string, args: string[]) {
    const child = spawn(program, args, { cwd: folder, env: { ...process.env, ...env } });
    onTestFinished(() => void child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    child.stdin.on("error", () => {});
    child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    const ended = new Promise<typeof output & { code: number | null }>((resolve) =>
      child.on("close", (code) => resolve({ ...output, code })),
    );
    return { child, output, ended };
  }

  const start = (...args: string[]) => launch(process.execPath, [cli, ...args]);

  const onTerminal = (...args: string[]) =>
    launch("script", ["-qec", `exec ${[process.execPath, cli, ...args].map(quoted).join(" ")}`, "/dev/null"]);

  async function run(code: number, args: string[], input = "") {
    const { child, ended } = start(...args);
    child.stdin.end(input);
    const result = await ended;
    expect(result.code, `offshoot ${args.join(" ")}\n${result.stdout}${result.stderr}`).toBe(code);
    expect(result.stderr).not.toMatch(/^\s+at .*:\d+/m);
    return result;
  }

  return {
    name,
    control,
    env,
    folder,
    start,
    run,
    /** Runs a job's command, with `offshoot` on the PATH. */
    async shell(command: string) {
      const offshoot = `offshoot() { ${quoted(process.execPath)} ${quoted(cli)} "$@"; }`;
      const { child, ended } = launch("sh", ["-ec", `${offshoot}\n${command}`]);
      child.stdin.end();
      const result = await ended;
      expect(result.code, `${command}\n${result.stdout}${result.stderr}`).toBe(0);
      return result;
    },
    json: async (code: number, args: string[], input?: string) =>
      JSON.parse((await run(code, [...args, "-o", "json"], input)).stdout),
    write(file: string, text: string) {
      writeFileSync(join(folder, file), text);
      return join(folder, file);
    },
    onTerminal,
    /** Runs it on a terminal, and answers its question once `meanwhile` is done. */
    async answering(answer: string, args: string[], meanwhile?: () => Promise<unknown>) {
      const { child, output, ended } = onTerminal(...args);
      await eventually(() => expect(output.stdout).toContain("[y/N]"));
      await meanwhile?.();
      child.stdin.write(`${answer}\n`);
      const { code, stdout } = await ended;
      return { code, screen: stripVTControlCharacters(stdout) };
    },
  };
}
