import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { stripVTControlCharacters } from "node:util";
import { describe, it } from "vitest";
import { eventually, kubectl } from "@/test/support/kubectl";
import { configMap, deployment, documents, user } from "./harness";

const CTRL_C = "\x03";
// eslint-disable-next-line no-control-regex -- the escape character is what it looks for
const COLOUR = /\x1b\[[\d;]*m/;

describe.concurrent("in a shell", () => {
  // util-linux's `script` provides the terminal.
  it.runIf(process.platform === "linux")(
    "Ctrl-C in the middle of a deploy gives 130, frees the lock, and leaves the terminal as it was",
    async (context) => {
      const { expect } = context;
      const { name, control, env, write, onTerminal } = user(context);
      const { template } = deployment("migrate", { envFrom: [{ configMapRef: { name: "never" } }] }).spec;
      const metadata = { name: "migrate", annotations: { "helm.sh/hook": "pre-install" } };
      const spec = { template: { spec: { ...template.spec, restartPolicy: "Never" } } };
      write("app.yaml", documents({ apiVersion: "batch/v1", kind: "Job", metadata, spec }, configMap("settings")));
      const holders = () => kubectl(["-n", control, "get", "leases", "-o", "jsonpath={..holderIdentity}"]);

      env.NO_COLOR = "1";
      const { child, output, ended } = onTerminal("deploy", name, "-f", "app.yaml", "--no-fail-fast");
      await eventually(() => kubectl(["-n", name, "get", "job", "migrate"]));
      await eventually(() => expect(output.stdout).toContain("\x1b[?7l"));
      expect(await holders()).not.toBe("");
      child.stdin.write(CTRL_C);
      const { code, stdout } = await ended;
      expect(code).toBe(130);
      expect(await holders()).toBe("");
      expect(stripVTControlCharacters(stdout)).toContain(`Interrupted. ${name} may be partly applied.`);
      expect(stdout).not.toMatch(COLOUR);
      // Wrapping is on again, and the cursor was never hidden.
      expect(stdout.lastIndexOf("\x1b[?7h")).toBeGreaterThan(stdout.lastIndexOf("\x1b[?7l"));
      expect(stdout).not.toContain("\x1b[?25l");

      env.NO_COLOR = undefined;
      const asking = onTerminal("teardown", name);
      await eventually(() => expect(asking.output.stdout).toContain("[y/N]"));
      asking.child.stdin.write(CTRL_C);
      expect(await asking.ended).toMatchObject({ code: 130, stdout: expect.stringContaining("nothing was changed") });
      expect(asking.output.stdout).toMatch(COLOUR);
    },
  );

  it("one Ctrl-C ends the wait for a server that does not answer", async (context) => {
    const { env, start } = user(context);
    const silent = createServer((socket) => socket.on("error", () => {})).listen(0, "127.0.0.1");
    context.onTestFinished(() => void silent.close());
    await once(silent, "listening");
    env.OFFSHOOT_SERVER = `http://127.0.0.1:${(silent.address() as AddressInfo).port}`;
    env.OFFSHOOT_TOKEN = "any";
    const { child, ended } = start("list", "-o", "json");
    await once(silent, "connection");
    child.kill("SIGINT");
    const { code, stdout } = await ended;
    context.expect([code, JSON.parse(stdout).error.message]).toEqual([130, "Interrupted. Nothing was changed."]);
  });

  it("`| head` ends quietly, and a branch or another tool's verb leads to the right words", async (context) => {
    const { expect } = context;
    const { name, write, shell, json } = user(context);
    write("app.yaml", documents(configMap("settings", { key: "0123456789\n".repeat(20_000) })));
    const piped = await shell(`offshoot plan ${name} -f app.yaml --verbose | head -n 1`);
    expect(piped).toMatchObject({ stdout: expect.stringMatching(/^Launch .*\n$/), stderr: "" });

    await json(0, ["deploy", name, "-f", "app.yaml", "--branch", "fix/login", "--no-wait"]);
    const fixFor = async (...args: string[]) => (await json(2, args)).error.fix;
    expect(await fixFor("logs", "fix/login")).toBe(`That is a branch. Give its environment's name: ${name}.`);
    expect(await fixFor("history", "login")).toBe(`Give the whole name. These are like it: ${name}.`);
    expect(await fixFor("delete", name)).toContain("Did you mean teardown?");
  });
});
