import { approveLogin, standingLogins } from "@/lib/access/logins";
import { refuse } from "@/lib/model/error";
import { Login } from "@/lib/model/login";
import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { actorMay, EVERYWHERE } from "@/lib/operations/permit";
import type { Methods } from "./methods";

/** A person's roles may be in any project, so others' logins are only for an admin of them all. */
async function manageableLogins({ store, clock, actor }: Context): Promise<Login[]> {
  return standingLogins(await store.access.read(), clock.now())
    .filter(({ personId }) => personId === actor.id || actorMay(actor, "tokens", EVERYWHERE))
    .map((stored) => ({ ...Login.parse(stored), ...(stored.id === actor.login && { current: true }) }));
}

export const loginMethods = {
  logins: async (context) => ({ items: await manageableLogins(context) }),
  approveLogin,
  async revokeLogin(context, id) {
    const login = (await manageableLogins(context)).find((one) => one.id === id);
    if (!login) {
      const message = `There is no login ${JSON.stringify(id.slice(0, 50))}.`;
      refuse("not-found", "no-such-login", message, "See which there are with `offshoot whoami`.");
    }
    await context.store.access.update((access) => ({
      ...access,
      logins: access.logins?.filter((one) => one.id !== id),
    }));
    const detail = `${login.person} on ${login.device ?? "a machine that never came for it"} (${id})`;
    recordActivity(context, null, { action: "revoke-login", detail });
  },
} satisfies Partial<Methods>;
