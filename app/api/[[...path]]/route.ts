import type { NextRequest } from "next/server";
import { sessionIn } from "@/app/api/auth/session-cookie";
import { runtime } from "@/lib/server/runtime";

/** The routes are one table in lib/server/api, which also answers an unknown path or method. */
async function handle(request: NextRequest): Promise<Response> {
  return runtime().answer(request, await sessionIn(request.cookies));
}

export {
  handle as DELETE,
  handle as GET,
  handle as HEAD,
  handle as OPTIONS,
  handle as PATCH,
  handle as POST,
  handle as PUT,
};
