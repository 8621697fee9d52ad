import type { Command } from "commander";

/** Stands in NAME's place until the current branch's environment is known. No argument can hold a NUL. */
export const OMITTED_NAME = "\0";

/** `passedOn` is how many of the operands came after `--`. */
export type LacksName = (operands: string[], flags: Record<string, unknown>, passedOn: number) => boolean;

const rules = new WeakMap<Command, LacksName>();

/** Lets a command's first argument be left out: when `lacksName` says so, or else when the others need every word. */
export function allowOmittedName(command: Command, lacksName?: LacksName): Command {
  const tooFew: LacksName = ({ length }) =>
    length <= command.registeredArguments.filter(({ required }) => required).length;
  rules.set(command, lacksName ?? tooFew);
  return command;
}

/**
 * The arguments, with `OMITTED_NAME` where NAME was left out. Commander gives words to arguments from the left, so this
 * has to be known first. Parsing changes a program, so `spare` must be one that is not used again.
 */
export function withOmittedName(spare: Command, args: string[]): string[] {
  try {
    const { operands, unknown } = spare.parseOptions(args);
    const [word, ...early] = operands;
    const command = spare.commands.find((each) => each.name() === word);
    const passedOn = args.includes("--") ? args.length - args.indexOf("--") - 1 : 0;
    const late = command?.parseOptions(unknown);
    if (
      !command ||
      !late ||
      late.unknown.length > 0 ||
      !rules.get(command)?.([...early, ...late.operands], command.opts(), passedOn)
    )
      return args;
    const takesValue = (flag = ""): boolean =>
      spare.options.some((one) => one.required && [one.short, one.long].includes(flag));
    return args.toSpliced(
      args.findIndex((one, index) => one === word && !takesValue(args[index - 1])) + 1,
      0,
      OMITTED_NAME,
    );
  } catch {
    // The real parse reports it.
    return args;
  }
}
