import { OffshootError } from "@/lib/model/error";
import type { Offshoot } from "@/lib/model/service";
import { enumerate } from "@/lib/model/text";
import { environmentName } from "@/lib/sources/names";
import { listAll } from "./commands/list";
import type { Terminal } from "./terminal";

/**
 * The name that a deploy of this branch uses. It takes neither the project's configuration nor its remote, since a
 * stop job runs with no checkout and after the branch has gone.
 */
export async function environmentOfBranch(
  terminal: Terminal,
  offshoot: Offshoot,
  { project, branch }: { project: string; branch: string },
): Promise<string> {
  const [{ projects }, environments] = await Promise.all([offshoot.overview(), listAll(offshoot, { project })]);
  const known = projects.map(({ name }) => name);
  // With --ignore-not-found, a misspelt project would otherwise pass for a branch that was never launched.
  if (environments.length === 0 && known.length > 0 && !known.includes(project))
    throw new OffshootError({
      class: "not-found",
      code: "unknown-project",
      message: `There is no project named ${project}.`,
      fix: `Use one of: ${enumerate(known, 20)}.`,
    });
  const name = environmentName({ name: project }, branch);
  const others = environments.filter((each) => each.branch === branch && each.name !== name).map((each) => each.name);
  if (others.length > 0)
    terminal.note(`${branch} also runs as ${enumerate(others)}. Those go only by name.`, (line) => [line]);
  return name;
}
