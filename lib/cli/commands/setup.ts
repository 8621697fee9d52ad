import { once } from "node:events";
import { join } from "node:path";
import type { Command } from "commander";
import { exitCodes, type Invocation, usageError } from "@/lib/cli/invocation";
import type { JsonOutputs } from "@/lib/cli/documents";
import { collectFilled, examples, filled, wholeNumber } from "@/lib/cli/flags";
import { serverAddress } from "@/lib/cli/addresses";
import { blocks, indent, printSection, wrap, type Style } from "@/lib/cli/print/style";
import { abandonable } from "@/lib/model/waiting";
import { checkSections, tally, type Check, type Checks } from "@/lib/model/setup";
import type { InstallationChoice } from "@/lib/service/installation";
import { printProblems, printWarnings } from "@/lib/cli/print/problem";

function printCheck({ title, outcome, detail, problems }: Check, style: Style): string[] {
  const titled = problems.map((problem) => ({ ...problem, message: `${title}: ${problem.message}` }));
  const narrower = { ...style, width: style.width - 2 };
  if (outcome === "failed") return printProblems(titled, narrower);
  if (outcome === "warning") return printWarnings(titled, narrower);
  const [first, ...rest] = wrap(`${title}: ${detail}`, narrower, 2);
  return [`${outcome === "passed" ? style.green("✓") : style.dim("-")} ${first}`, ...indent(rest)];
}

function printChecks(checks: Checks, style: Style): string[] {
  const areas = checkSections(checks).map(([heading, items]) => {
    const lines = items.flatMap((check) => printCheck(check, style));
    return printSection(heading, lines, style);
  });
  return blocks(...areas, [`${tally(checks)}.`]);
}

interface InitFlags {
  name?: string;
  team?: string;
  component?: string[];
  dryRun?: boolean;
  force?: boolean;
}

/** A step's further lines are commands or a form's fields, which are not wrapped, so that they can be copied. */
function numbered(steps: string[]): string[] {
  return steps.flatMap((step, index) => {
    const [first, ...rest] = step.split("\n");
    return [`${index + 1}. ${first}`, ...indent(rest, "     ")];
  });
}

export function addInit(program: Command, { terminal }: Invocation): void {
  const command = program
    .command("init")
    .summary("Write a first offshoot.yaml for a repository")
    .description("Look at a repository, and write a first offshoot.yaml with its JSON Schema beside it.")
    .argument("[directory]", "the repository (the working folder)", filled)
    .option("--name <name>", "the project's name (the repository's)", filled)
    .option("--team <url>", "set up a team's server at this address: sign-in, the gate and the chart's values", filled)
    .option(
      "--component <directory>",
      "another repository's checkout, or a folder of this one (repeatable)",
      collectFilled,
    )
    .option("--dry-run", "print the file, and write nothing")
    .option("--force", "overwrite a file that is there")
    .action(async (directory: string | undefined, { team: url, ...flags }: InitFlags) => {
      const { init } = await import("@/lib/config/init/init");
      const { controlNamespace } = await import("@/lib/service/installation");
      const { config, context, kubeconfig } = program.opts<InstallationChoice>();
      const chart = join(import.meta.dirname, "chart");
      const team = url ? { url, chart, namespace: controlNamespace(), context, kubeconfig } : undefined;
      const result = await init({ ...flags, directory, file: config, team });
      terminal.answer<JsonOutputs["init"]>(result, ({ file, text, found, next }, style) =>
        flags.dryRun
          ? text.trimEnd().split("\n")
          : blocks([style.bold(`Wrote ${file}`), ...indent(found)], [style.bold("Next"), ...indent(numbered(next))]),
      );
    });
  examples(
    command,
    "offshoot init",
    "offshoot init --team https://offshoot.example.com --component ../api",
    "offshoot init ../shop --name shop --config offshoot.yaml",
  );
}

export function addDoctor(program: Command, invocation: Invocation): void {
  const command = program
    .command("doctor")
    .summary("Check the configuration, cluster, rights, remotes and programs")
    .description(
      "Check the configuration, cluster, rights, remotes and programs, and say how to fix each. With OFFSHOOT_SERVER, check the server's. It exits with 1 if a check fails.",
    )
    .action(async () => {
      const { cluster } = invocation.options;
      const running =
        serverAddress() === undefined
          ? (await import("@/lib/service/doctor/doctor")).checkChoice(invocation.options, cluster)
          : (await invocation.connect()).checks({ cluster });
      const checks = await abandonable(running, invocation.signal);
      invocation.terminal.answer(checks, printChecks);
      if (checks.items.some(({ outcome }) => outcome === "failed")) invocation.exitCode = exitCodes.failed;
    });
  examples(command, "offshoot doctor", "offshoot doctor --context staging --config offshoot.yaml -o json");
}

export function addSchema(program: Command, { terminal }: Invocation): void {
  const command = program
    .command("schema")
    .description("Print the JSON Schema of offshoot.yaml, for editors")
    .action(async () => {
      const { configSchema } = await import("@/lib/config/json-schema");
      terminal.answer(configSchema(), (schema) => JSON.stringify(schema, null, 2).split("\n"));
    });
  examples(command, "offshoot schema > offshoot.schema.json");
}

const port = wholeNumber(0, 65535);
const portHelp = "the dashboard's port (3000, or a free one if that is busy)";

export function addServe(program: Command, { terminal, signal }: Invocation): void {
  const command = program
    .command("serve")
    .description("Run the dashboard for your own cluster")
    .option("--port <port>", portHelp, port)
    .option("--host <host>", "the address to listen on; any but loopback needs signIn", filled)
    .action(async (flags: { port?: number; host?: string }) => {
      const { config, context, kubeconfig } = program.opts<InstallationChoice>();
      const { serve } = await import("@/lib/server/serve");
      const server = await serve({ port: flags.port, host: flags.host, config, context, kubeconfig });
      // Anywhere else, standard error is the log, and each of its lines is JSON.
      if (process.stderr.isTTY)
        terminal.note(server.callback ?? null, (callback) => [
          callback
            ? `Offshoot is running. Its redirect URI at the identity provider is ${callback}`
            : "Offshoot is running. Open this link, which signs you in. Ctrl-C stops it.",
        ]);
      terminal.answer<JsonOutputs["serve"]>({ address: server.address }, ({ address }) => [address]);
      if (!signal.aborted) await once(signal, "abort");
      await server.close();
    });
  examples(command, "offshoot serve --config offshoot.yaml", "offshoot serve --context staging --port 8080");
}

export function addDemo(program: Command, { terminal, started }: Invocation): void {
  const command = program
    .command("demo")
    .summary("Try Offshoot on a local sandbox cluster")
    .description(
      "Start a sandbox cluster, an example project and the dashboard. With --context, use that cluster instead.",
    )
    .option("--port <port>", portHelp, port)
    .option("--data <directory>", "where the sandbox keeps its data", filled)
    .option("--second-cluster", "add a second sandbox, which the data folder then keeps")
    .action(async (flags: { port?: number; data?: string; secondCluster?: boolean }) => {
      const { config, context, kubeconfig } = program.opts<InstallationChoice>();
      if (flags.secondCluster && context !== undefined)
        throw usageError("--second-cluster adds a sandbox, and --context starts none.", "Leave one of them out.");
      if (terminal.json || config !== undefined || kubeconfig !== undefined)
        throw usageError(
          "The demo does not take -o json, --config or --kubeconfig.",
          "Leave it out, or use `offshoot serve`.",
        );
      const { runDemo } = await import("@/lib/cli/demo/demo");
      await runDemo({ ...flags, context, onRunning: () => started.add(flags) });
    });
  examples(command, "offshoot demo", "offshoot demo --context kind-kind --port 8080");
}
