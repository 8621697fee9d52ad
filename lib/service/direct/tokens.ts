import { createToken, listTokens, revokeToken } from "@/lib/access/tokens";
import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { enumerate } from "@/lib/model/text";
import type { Token, TokenService } from "@/lib/model/token";

export function directTokens(context: Context): TokenService {
  const note = (action: string, { name, id, role, projects }: Token): void => {
    const detail = `${name} (${id}), ${role} of ${projects ? enumerate(projects) : "every project"}`;
    recordActivity(context, null, { action, detail });
  };
  return {
    tokens: () => listTokens(context),
    async createToken(request) {
      const token = await createToken(context, request);
      note("create-token", token);
      return token;
    },
    revokeToken: async (id) => note("revoke-token", await revokeToken(context, id)),
  };
}
