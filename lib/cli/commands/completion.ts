import { Argument, type Command } from "commander";
import { preferCluster } from "@/lib/cli/addresses";
import { completionsAt, placeOfCursor } from "@/lib/cli/completion";
import { examples } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { within } from "@/lib/model/waiting";

/** A cluster that does not answer must not hang the prompt. */
const ANSWER_MS = 4000;

/** Each asks the command line itself, so it never goes out of date. */
const scripts = {
  bash: `_offshoot() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    offshoot completion bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null
  )
}
complete -o default -F _offshoot offshoot`,
  zsh: `#compdef offshoot
_offshoot() {
  local -a found
  found=(\${(f)"$(offshoot completion zsh -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _offshoot ]]; then _offshoot; else compdef _offshoot offshoot; fi`,
  fish: `function __offshoot_complete
  set -l typed (commandline -ct)
  set -l found (offshoot completion fish -- (commandline -opc)[2..-1] "$typed" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$typed"; end
end
complete -c offshoot -f -a '(__offshoot_complete)'`,
};

export function addCompletion(program: Command, invocation: Invocation): void {
  const command = program
    .command("completion")
    .description("Print a script that completes commands, flags and names in your shell")
    .addArgument(new Argument("<shell>", "your shell").choices(Object.keys(scripts)))
    .argument("[words...]", "for that script: the line so far, whose last word is to be completed")
    .action(async (shell: keyof typeof scripts, words: string[]) => {
      const typed = words.at(-1);
      if (typed === undefined) return invocation.terminal.stream([scripts[shell]]);
      const place = placeOfCursor(program, words.slice(0, -1));
      const { context, kubeconfig, config } = place.values;
      invocation.options = { context, kubeconfig, config };
      if (context ?? kubeconfig) preferCluster();
      const found = await within(
        ANSWER_MS,
        completionsAt(place, typed, () => invocation.connect()),
      ).catch(() => []);
      // A shell puts these on its line as they are.
      await invocation.terminal.stream(
        (found ?? []).filter((word) => word.startsWith(typed) && /^[\w./-]+$/.test(word)),
      );
    });
  examples(
    command,
    "offshoot completion bash >> ~/.bashrc",
    "offshoot completion zsh >> ~/.zshrc",
    "offshoot completion fish > ~/.config/fish/completions/offshoot.fish",
  );
}
