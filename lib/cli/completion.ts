import type { Command, Option } from "commander";
import { objectLabel } from "@/lib/model/names";
import type { Offshoot } from "@/lib/model/service";
import { listAll } from "./list-all";

/** Where the last of a line's words stands. */
interface Place {
  command: Command;
  operands: string[];
  /** The option whose value it is. */
  option?: Option;
  /** The values of the options before it, by their names. */
  values: Record<string, string>;
}

const optionsOf = (command: Command | null): Option[] =>
  command ? [...command.options, ...optionsOf(command.parent)] : [];

export function placeOfCursor(program: Command, before: string[]): Place {
  const place: Place = { command: program, operands: [], values: {} };
  for (const word of before) {
    const below = place.command.commands.find((each) => each.name() === word);
    if (place.option) {
      // Bash makes three words of --flag=value.
      if (word === "=") continue;
      place.values[place.option.attributeName()] = word;
      place.option = undefined;
    } else if (word.startsWith("-")) {
      place.option = optionsOf(place.command).find(
        ({ required, short, long }) => required && (word === short || word === long),
      );
    } else if (below) place.command = below;
    else place.operands.push(word);
  }
  return place;
}

/** The words that may stand at a place. With none, a shell offers files. */
export async function completionsAt(place: Place, typed: string, connect: () => Promise<Offshoot>): Promise<string[]> {
  const { command, operands, option } = place;
  if (option?.long === "--project") return (await (await connect()).overview()).projects.map(({ name }) => name);
  if (option) return option.long === "--output" ? ["text", "json", "markdown"] : (option.argChoices ?? []);
  if (typed.startsWith("-"))
    return [...optionsOf(command).flatMap(({ long, hidden }) => (long && !hidden ? long : [])), "--help"];
  if (command.commands.length > 0) return command.commands.map((each) => each.name());
  const argument =
    command.registeredArguments[operands.length] ?? command.registeredArguments.find(({ variadic }) => variadic);
  if (!argument || argument.argChoices) return argument?.argChoices ?? [];
  const [name] = operands;
  if (name && /^(workload|job|target)$/.test(argument.name())) {
    const kinds =
      argument.name() === "job"
        ? /^(Cron)?Job$/
        : argument.name() === "target"
          ? /^(Service|Deployment|StatefulSet)$/
          : /^(Deployment|(Stateful|Daemon)Set|(Cron)?Job|Pod)$/;
    const { objects } = await (await connect()).status(name);
    return objects.filter(({ kind }) => kinds.test(kind)).map((ref) => objectLabel(ref).toLowerCase());
  }
  // A token has a name too, and only its commands are below another.
  const isEnvironment = /^(name|from|to)$/.test(argument.name()) && command.parent?.name() !== "token";
  return isEnvironment ? (await listAll(await connect(), {})).map((one) => one.name) : [];
}
