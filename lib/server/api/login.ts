import type { LoginClaim } from "@/lib/model/login";
import { httpRoutes } from "@/lib/model/routes";
import type { Authentication } from "@/lib/server/runtime";
import { readInput } from "./input";

const route = httpRoutes.claimLogin;
/** Anybody may send one, so none is read that is larger than a claim can be. */
const MOST_BYTES = 1024;

export function isLoginClaim(method: string, pathname: string): boolean {
  return method === route.method && pathname === `/api/v1${route.path}`;
}

export async function answerLoginClaim(
  auth: Pick<Authentication, "claimLogin">,
  url: URL,
  request: Request,
): Promise<Response> {
  const claim = (await readInput(route, url, request, MOST_BYTES)) as LoginClaim;
  return Response.json(await auth.claimLogin(claim), { headers: { "cache-control": "no-store" } });
}
