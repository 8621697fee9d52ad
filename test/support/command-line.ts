import type { Command } from "commander";
import { Invocation } from "@/lib/cli/invocation";
import { withOmittedName } from "@/lib/cli/omitted-name";
import { buildProgram } from "@/lib/cli/program";

const invocation = new Invocation([]);

/** The program and every command under it, by the words that call it. None of them does anything. */
export function commandTree(print?: (text: string) => void): Map<string, Command> {
  const walk = (command: Command, words: string): [string, Command][] => [
    [words, command.commands.length > 0 ? command : command.action(() => {})],
    ...command.commands.flatMap((below) => walk(below, `${words} ${below.name()}`)),
  ];
  return new Map(walk(buildProgram(invocation, print), "offshoot"));
}

/** Parses a shell's line that starts with `offshoot`, up to any pipe or redirection. Throws if it is refused. */
export function parseOnly(line: string): void {
  const words = line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  const end = words.findIndex((word) => /^[|>#]/.test(word));
  const args = words.slice(1, end < 0 ? undefined : end).map((word) => word.replace(/(["'])(.*?)\1/g, "$2"));
  commandTree()
    .get("offshoot")!
    .parse(withOmittedName(buildProgram(invocation), args), { from: "user" });
}
