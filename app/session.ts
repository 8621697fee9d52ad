import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { cache } from "react";
import { hasAnyRole } from "@/lib/model/access";
import type { Offshoot } from "@/lib/model/service";
import { runtime } from "@/lib/server/runtime";
import { PAGE_HEADER, sessionCaller, signInAddress } from "./api/auth/session-cookie";

/** For server components: Offshoot as the caller may use it, or a redirect to where they can do something about it. */
export const signedIn = cache(async (): Promise<Offshoot> => {
  const caller = await sessionCaller(await headers());
  if (!caller) redirect(signInAddress((await headers()).get(PAGE_HEADER) ?? "/"));
  if (!hasAnyRole(caller.rights)) redirect("/no-access");
  return runtime().offshootFor(caller);
});
