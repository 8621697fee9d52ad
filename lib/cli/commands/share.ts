import { Option, type Command } from "commander";
import type { JsonOutputs } from "@/lib/cli/documents";
import { duration, examples, filled } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { relativeTime, type Style } from "@/lib/cli/print/style";
import { headedTable } from "@/lib/cli/print/table";
import { DEFAULT_SHARE_LIFE, type NewShare, type ShareList, type ShareRequest } from "@/lib/model/share";

function printShares({ items }: ShareList, style: Style): string[] {
  if (items.length === 0) return ["It is shared with nobody."];
  const rows = items.map(({ id, note = "", expiresAt, createdBy }) => [id, note, relativeTime(expiresAt), createdBy]);
  return headedTable(["ID", "NOTE", "EXPIRES", "MADE BY"], rows, style, { dispensable: ["MADE BY"] });
}

function printShare({ link, token }: NewShare, style: Style): string[] {
  return [`${style.dim("Link ")}  ${link}`, `${style.dim("Token")}  ${token}`];
}

export function addShare(program: Command, invocation: Invocation): void {
  const { terminal } = invocation;
  const command = program
    .command("share")
    .description("Let a guest or a test into an environment for a time")
    .argument("<name>", "the environment", filled)
    .option("--for <duration>", `how long the link and the token work (${DEFAULT_SHARE_LIFE})`, duration)
    .option("--note <text>", "whom or what it is for", filled)
    .addOption(new Option("--list", "list its shares instead").conflicts(["for", "note", "revoke"]))
    .addOption(new Option("--revoke <id>", "end a share instead").argParser(filled).conflicts(["for", "note"]))
    .action(async (name: string, { list, revoke, ...request }: ShareRequest & { list?: true; revoke?: string }) => {
      const offshoot = await invocation.connect();
      if (list) return terminal.answer(await offshoot.shares(name), printShares);
      if (revoke) {
        await offshoot.revokeShare(name, revoke);
        return terminal.answer<JsonOutputs["revoke"]>({ revoked: revoke }, ({ revoked }) => [`Revoked ${revoked}.`]);
      }
      const made = await offshoot.createShare(name, request);
      terminal.answer(made, printShare);
      terminal.note(made, ({ id, expiresAt, open }) => [
        `They are not shown again, and expire ${relativeTime(expiresAt)}. Send the token as X-Offshoot-Token.`,
        `To end both sooner: offshoot share ${name} --revoke ${id}`,
        ...(open ? [`${name} is open: it has a way in that does not ask the gate, which no expiry closes.`] : []),
      ]);
    });
  examples(command, 'offshoot share review-1 --for 1h --note "Customer demo"', "offshoot share review-1 --list");
}
