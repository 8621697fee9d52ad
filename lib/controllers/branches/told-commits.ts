import type { Context } from "@/lib/operations/context";
import { installationOf } from "./environments";
import type { Told } from "./wording";

/** Adds each environment's commits from its stored revision. A comment goes out without them if that cannot be read. */
export function withCommits(context: Context, environments: Told[]): Promise<Told[]> {
  return Promise.all(
    environments.map(async (told) => {
      const { store, index } = installationOf(context, told.name);
      const head = told.revision ? index?.view(told.name)?.head : undefined;
      const stored = head && (await store.revisions.read(head, told.revision).catch(() => undefined));
      return { ...told, commits: stored?.commits };
    }),
  );
}
