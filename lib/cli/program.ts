import { Command, CommanderError, InvalidArgumentError } from "commander";
import type { OffshootError } from "@/lib/model/error";
import { capitalise, enumerate } from "@/lib/model/text";
import manifest from "@/package.json";
import { preferCluster } from "./addresses";
import { addCompletion } from "./commands/completion";
import { addEnv } from "./commands/env";
import { addActivity, addCompare, addDrift, addHistory, addRollback } from "./commands/history";
import { addCancel, addDeploy, addPlan, addRedeploy, addReset } from "./commands/deploy";
import { addClone } from "./commands/clone";
import { addCleanup, addExtend, addHold, addRelease } from "./commands/expiry";
import { addBranches, addList, addStatus, addStale } from "./commands/list";
import { addLogin, addLogout, addWhoami } from "./commands/login";
import { addOpen } from "./commands/open";
import { addRun } from "./commands/run";
import { addDemo, addServe, addDoctor, addInit, addSchema } from "./commands/setup";
import { addExec } from "./commands/exec";
import { addPortForward } from "./commands/port-forward";
import { addShare } from "./commands/share";
import { addSleep, addWake } from "./commands/sleep";
import { addRecover } from "./commands/recover";
import { addTeardown } from "./commands/teardown";
import { addTest } from "./commands/test";
import { addUsage } from "./commands/usage";
import { addWait } from "./commands/wait";
import { addToken } from "./commands/token";
import { addLogs, addRestart } from "./commands/workloads";
import { currentEnvironment } from "./current-environment";
import type { JsonOutputs } from "./documents";
import { examples, filled } from "./flags";
import { suggestFullName } from "./names";
import { type Invocation, interruptedError, usageError } from "./invocation";
import { OMITTED_NAME, withOmittedName } from "./omitted-name";

const groups = {
  "Change environments:": [
    addPlan,
    addDeploy,
    addRedeploy,
    addRollback,
    addRestart,
    addReset,
    addClone,
    addCancel,
    addTeardown,
    addRecover,
  ],
  "Check them:": [addWait, addTest],
  "Work inside them:": [addExec, addPortForward, addRun, addEnv],
  "Keep or clear them:": [addExtend, addHold, addRelease, addSleep, addWake, addShare, addStale, addCleanup],
  "Look at them:": [
    addList,
    addStatus,
    addOpen,
    addLogs,
    addHistory,
    addCompare,
    addDrift,
    addBranches,
    addActivity,
    addUsage,
  ],
  "Sign in:": [addLogin, addLogout, addWhoami],
  "Run the dashboard:": [addDemo, addServe],
  "Set it up:": [addInit, addDoctor, addSchema, addToken, addCompletion],
};

const closingHelp = `
Variables:
  KUBECONFIG          the cluster to work on
  OFFSHOOT_NAMESPACE  where records are kept (offshoot-system)
  OFFSHOOT_SERVER     work through this server instead, whatever the login
  OFFSHOOT_TOKEN      the API token for that server

Exit codes:
  0    done
  1    started and did not succeed
  2    refused, and nothing was changed
  130  stopped by Ctrl-C`;

function format(text: string): string {
  if (/^=?(text|json|markdown)$/i.test(text)) return text;
  throw new InvalidArgumentError("Use text, json or markdown.");
}

const withMarkdown = ["plan", "deploy", "redeploy", "rollback", "reset", "clone", "teardown"];

function checkFormat({ terminal }: Invocation, command: string): void {
  if (terminal.format !== "markdown" || withMarkdown.includes(command)) return;
  throw usageError(`${command} prints no Markdown.`, `Use text or json. Markdown is for ${enumerate(withMarkdown)}.`);
}

/** Other tools' names for our commands. They are only suggested, so that each command has one name. */
const synonyms = {
  teardown: /'(delete|destroy|down|remove|rm|uninstall)'/,
  deploy: /'(apply|create|install|launch|up|update|upgrade)'/,
  plan: /'(diff|preview)'/,
  list: /'(get|ps)'/,
  status: /'(describe|info|show)'/,
  sleep: /'(pause|stop)'/,
  wake: /'(resume|start)'/,
};

function meantCommand({ code, message }: CommanderError, command: string): string | undefined {
  if (code !== "commander.unknownCommand" || command !== "offshoot") return undefined;
  const [meant] = Object.entries(synonyms).find(([, words]) => words.test(message)) ?? [];
  return meant && `Did you mean ${meant}?`;
}

/** Commander's "error: unknown option '--x'\n(Did you mean --y?)" as a message and a fix. */
function explain(error: CommanderError, command: string): OffshootError {
  const text =
    error.code === "commander.help" ? "the command is missing or unknown" : error.message.replace(/^error: /, "");
  const [, message = text, advice = ""] = /^(.*?)(?:\n\((Did you mean.*)\))?$/s.exec(text) ?? [];
  const [cause = message, reason] = message.split(/(?<= is invalid(?: for argument '\w+')?\.) /);
  const sentence = capitalise(cause).replace(/\.?$/, ".");
  return usageError(sentence, `${reason ?? meantCommand(error, command) ?? advice} See \`${command} --help\`.`.trim());
}

/** The whole tree of commands. It throws in place of exiting, and gives its help and version to `print`. */
export function buildProgram(invocation: Invocation, print: (text: string) => void = () => undefined): Command {
  const program = new Command("offshoot")
    .description("Review environments on Kubernetes: one for each branch.")
    .option("-o, --output <format>", "text, json for one JSON document, or markdown for a plan or its result", format)
    .option("--context <name>", "the kubeconfig's context", filled)
    .option("--kubeconfig <file>", "the kubeconfig (KUBECONFIG, or ~/.kube/config)", filled)
    .option("--cluster <name>", "only this one of offshoot.yaml's clusters", filled)
    .option("--config <file>", "the projects' file (./offshoot.yaml)", filled)
    .version(manifest.version, "-V, --version", "print the version")
    .helpOption("-h, --help", "show this help")
    .exitOverride()
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ writeOut: print, writeErr: () => undefined });
  for (const [heading, commands] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program, invocation);
  }
  program.commandsGroup("More:").helpCommand("help [command]", "Show a command's options and examples");
  return examples(program, "offshoot demo", "offshoot deploy review-1 -f deploy/").addHelpText("after", closingHelp);
}

const onlyReads =
  /^(plan|list|status|logs|history|compare|drift|branches|activity|usage|stale|wait|doctor|whoami|open|port-forward|completion)$/;

function isReading(command: Command): boolean {
  const { dryRun, secret } = command.opts();
  if (command.name() === "env" && !secret && command.args.length < 3) return true;
  return onlyReads.test(command.name()) || Boolean(dryRun);
}

/** Adds to an action's error what only the whole command line knows. */
async function rethrow({ offshoot, signal }: Invocation, command: Command, error: unknown): Promise<never> {
  if (signal.aborted && isReading(command))
    throw interruptedError("Nothing was changed.", "Run the same command again when you want it.");
  if (!offshoot) throw error;
  const names = command.args.map((argument) => argument.replace(/@.*$/, "").replace(OMITTED_NAME, ""));
  return suggestFullName(offshoot, names, error);
}

export async function runCli(invocation: Invocation): Promise<void> {
  const { terminal, args } = invocation;
  let printed = "";
  let current = "offshoot";
  let acting: Command | undefined;
  const program = buildProgram(invocation, (text) => (printed += text))
    .hook("preSubcommand", (_program, command) => void (current = `offshoot ${command.name()}`))
    .hook("preAction", async (top, command) => {
      acting = command;
      invocation.options = top.opts();
      if ((invocation.options.context ?? invocation.options.kubeconfig) !== undefined) preferCluster();
      invocation.changes = !isReading(command);
      // Where a script reads what `exec` passes on, standard error is the command's own.
      invocation.saysWhere = invocation.changes && (command.name() !== "exec" || Boolean(process.stderr.isTTY));
      checkFormat(invocation, command.name());
      // The demo has processes of its own to end, so it listens for signals itself.
      if (command.name() !== "demo") invocation.catchInterrupts();
      if (command.processedArgs[0] !== OMITTED_NAME) return;
      // The word that was given may as well have been NAME.
      const missing = command.args.length > 1 ? "An argument is missing." : undefined;
      const usage = `Write offshoot ${command.name()} ${command.usage().replace(/^\[options\] \[\w+\]/, "NAME")}.`;
      command.processedArgs[0] = command.args[0] = await currentEnvironment(invocation, usage, missing);
    });

  try {
    await program.parseAsync(args.length > 0 ? withOmittedName(buildProgram(invocation), args) : ["--help"], {
      from: "user",
    });
  } catch (error) {
    if (!(error instanceof CommanderError)) return rethrow(invocation, acting ?? program, error);
    if (error.exitCode !== 0) throw explain(error, current);
    const text = printed.trimEnd();
    terminal.answer<JsonOutputs["version" | "help"]>(
      error.code === "commander.version" ? { version: text } : { help: text },
      () => [text],
    );
  }
}
