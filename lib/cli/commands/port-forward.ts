import { InvalidArgumentError, type Command } from "commander";
import type { JsonOutputs } from "@/lib/cli/documents";
import { environmentCommand, examples, filled } from "@/lib/cli/flags";
import { Forwarding, listenLocally } from "@/lib/cli/forwarding";
import { exitCodes, type Invocation } from "@/lib/cli/invocation";
import type { LacksName } from "@/lib/cli/omitted-name";
import type { Channels } from "@/lib/model/channels";

const REPEAT_MS = 5000;

interface PortPair {
  /** 0 is any free port. */
  local: number;
  remote: string;
}

function collectPair(text: string, earlier: PortPair[] = []): PortPair[] {
  const [, given, remote] = /^(?:(\d*):)?([a-z0-9][-a-z0-9]{0,62})$/.exec(text) ?? [];
  const number = /^\d+$/.test(remote ?? "") ? Number(remote) : undefined;
  const local = Number(given ?? number ?? 0);
  if (remote && local <= 65_535 && number !== 0 && (number ?? 1) <= 65_535)
    return [...earlier, { local, remote: String(number ?? remote) }];
  throw new InvalidArgumentError("Write LOCAL:REMOTE, such as 18080:80 or 18080:http, with numbers up to 65535.");
}

async function forward(invocation: Invocation, environment: string, target: string, pairs: PortPair[]): Promise<void> {
  const { terminal, signal } = invocation;
  const offshoot = await invocation.connect();
  const query = { target, ports: [...new Set(pairs.map(({ remote }) => remote))] };
  const open = (): Promise<Channels> => offshoot.portForward(environment, query, signal);
  let last = { text: "", time: 0 };
  function note(text: string): void {
    // Many connections fail for one cause.
    if (text === last.text && Date.now() - last.time < REPEAT_MS) return;
    last = { text, time: Date.now() };
    terminal.note(text, (line) => [line]);
  }
  const forwarding = new Forwarding(open, note, signal);
  const running = forwarding.run(await open());
  const ports: PortPair[] = [];
  for (const { local, remote } of pairs)
    ports.push({ local: await listenLocally(local, (socket) => forwarding.accept(socket, remote)), remote });
  invocation.started.add(forwarding);
  terminal.answer<JsonOutputs["portForward"]>({ environment, target, ports }, (shown, style) => [
    ...shown.ports.map(({ local, remote }) => `${style.green("✓")} 127.0.0.1:${local} → ${shown.target}:${remote}`),
    style.dim("  Ctrl-C ends it."),
  ]);
  await running;
  invocation.exitCode = exitCodes.interrupted;
}

/** No environment has a slash in its name, and no target is a port. */
const lacksName: LacksName = ([first = "", second = ":"]) => first.includes("/") || /^\d+$|:/.test(second);

export function addPortForward(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "port-forward", lacksName)
    .description("Reach a Service's or a pod's port from this machine")
    .argument("<target>", "such as service/web, deployment/web or a pod's name", filled)
    .argument("<ports...>", "LOCAL:REMOTE, one port for both, or :REMOTE for a free local one", collectPair)
    .action((name: string, target: string, pairs: PortPair[]) => forward(invocation, name, target, pairs));
  examples(command, "offshoot port-forward review-1 service/web 18080:80", "offshoot port-forward review-1 db 5432");
}
