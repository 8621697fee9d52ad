import { lastExit, lengthOfRun, probeTime, startOfRun } from "@/lib/rollout/container";
import { quoted, type Finding } from "@/lib/rollout/finding";
import { wordsOf, type Termination } from "@/lib/rollout/shapes";
import { logOf, eventsOfContainer, containerLabel, type ContainerScope } from "./scope";

type Explanation = Pick<Finding, "code" | "message" | "finalMessage" | "cannotStart" | "fix" | "evidence"> & {
  field?: string;
};
type Reading = (exit: Termination, scope: ContainerScope, log: string[]) => Explanation | undefined;

const outOfMemory: Reading = (exit, scope) => {
  if (exit.reason !== "OOMKilled") return undefined;
  const limit = scope.container.spec.resources?.limits?.memory;
  return {
    code: "out-of-memory",
    message: `${containerLabel(scope)} runs out of memory${limit ? `: it needs more than its limit of ${limit}` : " on its node"}.`,
    fix: `${limit ? "Raise resources.limits.memory" : "Set resources.requests.memory to what it needs"}, or make the program use less.`,
    field: "resources",
  };
};

const notStarted: Reading = (exit, scope) => {
  if (exit.reason !== "StartError" && exit.reason !== "ContainerCannotRun") return undefined;
  const said = exit.message ?? "";
  const [, command, why = ""] = /exec:? \\?"?([^"\\]+?)\\?"?: (.*)/s.exec(said) ?? [];
  if (command) {
    const missing = /not found|no such file/.test(why);
    return {
      code: "bad-command",
      message: `${containerLabel(scope)} cannot start: the command "${command}" ${missing ? "is not in its image" : "cannot be run"}.`,
      cannotStart: true,
      fix: /\s/.test(command)
        ? "Write the program and each of its arguments as separate items of `command`."
        : `Correct \`command\`, or ${missing ? "add the program to the image" : "make the file an executable program"}.`,
      field: "command",
    };
  }
  return {
    code: "start-failed",
    message: `${containerLabel(scope)} cannot start: ${quoted(said.replace(/^.*(container init|container process): /s, "") || exit.reason)}`,
    cannotStart: true,
    fix: "Correct what the container runtime names: usually a mount, a limit, the user or the working directory.",
  };
};

function probeKill(scope: ContainerScope, probe: "startup" | "liveness", kill?: string): Explanation {
  const failure = eventsOfContainer(scope).findLast(({ message }) =>
    message.toLowerCase().startsWith(`${probe} probe failed`),
  );
  const { httpGet, tcpSocket, grpc } = scope.container.spec[`${probe}Probe`] ?? {};
  const target = httpGet ?? tcpSocket ?? grpc;
  const asks = target ? ` on port ${target.port}${httpGet?.path ? `, path ${httpGet.path}` : ""}` : "";
  return {
    code: `${probe}-probe-failed`,
    message: `${containerLabel(scope)} keeps being restarted, ${kill ? "" : "probably "}because it fails its ${probe} probe${asks}.`,
    evidence: [failure?.message, kill],
    fix: `Check the probe's port, path or command. If the program only needs longer to start, ${probe === "startup" ? "raise the probe's failureThreshold" : "give it a startupProbe"}.`,
    field: `${probe}Probe`,
  };
}

function hookKill(scope: ContainerScope, said?: string): Explanation {
  return {
    code: "hook-failed",
    message: `${containerLabel(scope)} is stopped each time it starts, ${said ? "" : "probably "}because its postStart hook fails.`,
    evidence: [said],
    fix: "Correct lifecycle.postStart. It runs at the same moment as the program, which may not be listening yet.",
    field: "lifecycle",
  };
}

const bySignal = ({ exitCode }: Termination): boolean => exitCode === 137 || exitCode === 143;

const killedByKubelet: Reading = (exit, scope) => {
  const waiting = scope.container.status.state?.waiting;
  if (waiting?.reason === "PostStartHookError") return hookKill(scope, wordsOf(waiting));
  const kill = eventsOfContainer(scope).findLast(
    ({ reason, message }) =>
      reason === "FailedPostStartHook" || (reason === "Killing" && /failed \w+ probe/.test(message)),
  );
  // The kubelet drops events once a pod has had many, so an earlier kill explains a later death by signal too.
  if (!kill || (kill.last < startOfRun(exit) && exit.exitCode !== 0 && !bySignal(exit))) return undefined;
  if (kill.reason !== "Killing") return hookKill(scope, wordsOf(kill));
  return probeKill(scope, kill.message.includes("startup probe") ? "startup" : "liveness", kill.message);
};

/** Only an event says who sent a signal, and events may be late or unreadable. */
const probablyKilled: Reading = (exit, scope) => {
  if (!bySignal(exit)) return undefined;
  const { spec } = scope.container;
  const probe = (["startup", "liveness"] as const).find((kind) => {
    const found = spec[`${kind}Probe`];
    return found && lengthOfRun(exit) >= probeTime(found, (found.failureThreshold ?? 3) - 1);
  });
  return probe ? probeKill(scope, probe) : spec.lifecycle?.postStart && hookKill(scope);
};

const wrongPlatform: Reading = (_, scope, log) => {
  if (!/^(exec |standard_init).*exec format error/.test(log.at(-1) ?? "")) return undefined;
  return {
    code: "image-wrong-platform",
    message: `${containerLabel(scope)} cannot run its program, which was probably built for another kind of processor.`,
    fix: "Build the image for the cluster's platform, such as with `docker build --platform linux/amd64`. A script needs a #! line.",
    field: "image",
  };
};

const endsByItself: Reading = (exit, scope) => {
  if (exit.exitCode !== 0) return undefined;
  return {
    code: "exits-at-once",
    message: `${containerLabel(scope)} ends without an error instead of staying up, and is started again and again.`,
    fix: "Keep its program in the foreground. Work that is meant to end belongs in a Job or an init container.",
    field: "command",
  };
};

const readings = [outOfMemory, notStarted, killedByKubelet, probablyKilled, wrongPlatform, endsByItself];

const meanings: Record<number, string> = {
  126: "a command could not be run",
  127: "a command was not found",
  134: "it aborted",
  137: "it was killed, perhaps for lack of memory",
  139: "a segmentation fault",
  143: "it was told to stop",
};

function crashed(exit: Termination, scope: ContainerScope, log: string[]): Explanation {
  const meaning = meanings[exit.exitCode] ? ` (${meanings[exit.exitCode]})` : "";
  const limit = exit.exitCode === 137 && scope.container.spec.resources?.limits?.memory;
  return {
    code: "crash",
    message: `${containerLabel(scope)} crashes with exit code ${exit.exitCode}${meaning}.`,
    finalMessage: `${containerLabel(scope)} failed with exit code ${exit.exitCode}${meaning}.`,
    fix: `${log.length > 0 ? "The last lines of its log should say why" : "It wrote no log, so run its image by hand to see why"}. Correct the program or its settings, and deploy again.${limit ? ` Its memory limit is ${limit}.` : ""}`,
  };
}

/** Why a container's last run ended. Undefined if it has had none, or its log has yet to be read. */
export function explainExit(scope: ContainerScope): Finding | undefined {
  const { container, pod } = scope;
  const exit = lastExit(container);
  if (!exit) return undefined;
  const log = notStarted(exit, scope, []) ? [] : logOf(scope, "ended");
  if (!log) return undefined;
  const reading = readings.map((read) => read(exit, scope, log)).find(Boolean);
  const { field, evidence = [], ...explanation } = reading ?? crashed(exit, scope, log);
  const words = wordsOf(exit);
  return {
    ...explanation,
    evidence: [...evidence, `Exit code ${exit.exitCode}${words && ` (${words})`}`, ...log],
    container: container.name,
    pod: pod.metadata.name,
    path: field ? [...container.path, field] : container.path,
  };
}
