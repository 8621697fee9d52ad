import { expect, test } from "vitest";
import { commandTree, parseOnly } from "@/test/support/command-line";

function helpOf(words: string) {
  let printed = "";
  commandTree((text) => (printed += text))
    .get(words)!
    .outputHelp();
  return printed;
}

test.for([...commandTree().keys()])("the help of %s has examples of it, and each is accepted", (words) => {
  const examples = /^Examples:\n((?: {2}.+\n)+)/m.exec(helpOf(words))?.[1]?.match(/\S.*/g) ?? [];
  expect(examples[0]).toContain(words);
  for (const example of examples) parseOnly(example);
});

test.for(["offshoot deploy a --nope", "offshoot token create a", "offshoot list --status 'not one'"])(
  "%s would not pass for an example",
  (line) => expect(() => parseOnly(line)).toThrow(/^error: /),
);
