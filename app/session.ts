import { cookies, headers } from "next/headers";
import { redirect } from "next/navigation";
import { cache } from "react";
import type { Offshoot } from "@/lib/model/service";
import { runtime } from "@/lib/server/runtime";
import { PAGE_HEADER, sessionActor, signInAddress } from "./api/auth/session-cookie";

/** For server components: Offshoot as the caller may use it, or a redirect to the sign-in page. */
export const signedIn = cache(async (): Promise<Offshoot> => {
  const actor = await sessionActor(await cookies());
  if (!actor) redirect(signInAddress((await headers()).get(PAGE_HEADER) ?? "/"));
  return runtime().offshootFor(actor);
});
