import { Option, type Command } from "commander";
import type { JsonOutputs } from "@/lib/cli/documents";
import { collect, duration, examples, filled } from "@/lib/cli/flags";
import { type Invocation, usageError } from "@/lib/cli/invocation";
import type { Style } from "@/lib/cli/print/style";
import { headedTable } from "@/lib/cli/print/table";
import { Role } from "@/lib/model/rights";
import { enumerate } from "@/lib/model/text";
import { DEFAULT_TOKEN_LIFE, type TokenList } from "@/lib/model/token";

function printTokens({ items }: TokenList, style: Style): string[] {
  if (items.length === 0) return ["There are no API tokens. `offshoot token create` makes one."];
  const rows = items.map(({ id, name, role, projects, expiresAt, usedAt, createdBy }) => [
    id,
    name,
    role,
    projects?.join(",") ?? "all",
    Date.parse(expiresAt) <= Date.now() ? style.red("expired") : expiresAt.slice(0, 10),
    usedAt?.slice(0, 10) ?? "never",
    createdBy,
  ]);
  return headedTable(["ID", "NAME", "ROLE", "PROJECTS", "EXPIRES", "USED", "MADE BY"], rows, style, {
    dispensable: ["MADE BY", "USED"],
  });
}

interface CreateFlags {
  role: Role;
  project?: string[];
  allProjects?: boolean;
  expiresIn?: string;
}

export function addToken(program: Command, invocation: Invocation): void {
  const { terminal } = invocation;
  const token = program.command("token").description("Make, list and revoke a server's API tokens");
  const creation = "offshoot token create shop-pipeline --role developer --project shop";
  examples(token, creation, "offshoot token list");

  const create = token
    .command("create")
    .description("Make an API token, and print it this once")
    .argument("<name>", "what it is for", filled)
    .addOption(new Option("--role <role>", "what it may do").choices(Role.options).makeOptionMandatory())
    .option("--project <name>", "a project that the role holds in; may be repeated", collect)
    .option("--all-projects", "the role holds in every project")
    .option("--expires-in <duration>", `its lifetime (${DEFAULT_TOKEN_LIFE})`, duration)
    .action(async (name: string, { role, project: projects, allProjects = false, expiresIn }: CreateFlags) => {
      if (allProjects === (projects !== undefined))
        throw usageError("It must be clear which projects the token is for.", "Give --project or --all-projects.");
      const made = await (await invocation.connect()).createToken({ name, role, projects, expiresIn });
      terminal.note(made, ({ expiresAt }) => [`Copy it now: it is not shown again. It expires at ${expiresAt}.`]);
      terminal.answer(made, ({ secret }) => [secret]);
    });
  examples(create, creation, "offshoot token create prometheus --role viewer --all-projects --expires-in 365d");

  const list = token
    .command("list")
    .description("List the API tokens, without their secrets")
    .action(async () => terminal.answer(await (await invocation.connect()).tokens(), printTokens));
  examples(list, "offshoot token list");

  const revoke = token
    .command("revoke")
    .description("Revoke an API token")
    .argument("<token>", "its id, or its name if no other has that", filled)
    .action(async (given: string) => {
      const offshoot = await invocation.connect();
      const { items } = await offshoot.tokens();
      const ids = items.filter(({ name }) => name === given).map(({ id }) => id);
      if (ids.length > 1) throw usageError(`Several tokens are named ${given}.`, `Give one's id: ${enumerate(ids)}.`);
      const [id = given] = ids;
      await offshoot.revokeToken(id);
      terminal.answer<JsonOutputs["revoke"]>({ revoked: id }, ({ revoked }) => [`Revoked ${revoked}.`]);
    });
  examples(revoke, "offshoot token revoke shop-pipeline");
}
