import { noSuchToken } from "@/lib/access/tokens";
import { actorMay, demand, demandInProject, EVERYWHERE } from "@/lib/operations/permit";
import { OffshootError } from "@/lib/model/error";
import type { Actor } from "@/lib/model/service";
import type { Token } from "@/lib/model/token";
import { demandSomewhere, type Rules } from "./rule";

/** A token is in the care of those who are an admin wherever it holds. */
function keeps(actor: Actor, { projects }: Token): boolean {
  return (projects ?? [null]).every((project) => actorMay(actor, "tokens", { project }));
}

export const tokenRules = {
  async tokens({ context: { actor }, inner }) {
    demandSomewhere(actor, "tokens");
    return { items: (await inner.tokens()).items.filter((token) => keeps(actor, token)) };
  },
  async createToken({ context: { actor }, inner }, request) {
    if (!request.projects) demand(actor, "tokens", EVERYWHERE);
    for (const project of request.projects ?? []) demandInProject(actor, "tokens", project);
    if (!actor.machine) return inner.createToken(request);
    throw new OffshootError({
      class: "forbidden",
      code: "token-from-token",
      message: "An API token cannot make another, which would outlive its own expiry or revocation.",
      fix: "Make it in the dashboard's Settings, with OFFSHOOT_ADMIN_TOKEN, or straight on the cluster.",
    });
  },
  async revokeToken({ context: { actor }, inner }, id) {
    demandSomewhere(actor, "tokens");
    const token = (await inner.tokens()).items.find((each) => each.id === id);
    if (!token || !keeps(actor, token)) throw noSuchToken(id);
    return inner.revokeToken(id);
  },
} satisfies Partial<Rules>;
