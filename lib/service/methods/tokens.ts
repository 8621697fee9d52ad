import { createToken, listTokens, noSuchToken, revokeToken } from "@/lib/access/tokens";
import type { Token } from "@/lib/model/token";
import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import type { Methods } from "./methods";

/** The tokens that the actor may manage: they are an admin of every project in which the token holds. */
async function manageableTokens(context: Context): Promise<Token[]> {
  const { items } = await listTokens(context);
  return items.filter(({ projects }) =>
    (projects ?? [null]).every((project) => actorMay(context.actor, "tokens", { project })),
  );
}

/** One entry for each project, since people see only the entries of their own projects. */
function recordTokenActivity(context: Context, action: string, { name, id, role, projects }: Token): void {
  for (const project of projects ?? [null]) {
    const detail = `${name} (${id}), ${role} of ${project ?? "every project"}`;
    recordActivity(context, { name: null, project, branch: null }, { action, detail });
  }
}

export const tokenMethods = {
  tokens: async (context) => ({ items: await manageableTokens(context) }),
  async createToken(context, request) {
    const token = await createToken(context, request);
    recordTokenActivity(context, "create-token", token);
    return token;
  },
  async revokeToken(context, id) {
    if (!(await manageableTokens(context)).some((token) => token.id === id)) throw noSuchToken(id);
    recordTokenActivity(context, "revoke-token", await revokeToken(context, id));
  },
} satisfies Partial<Methods>;
