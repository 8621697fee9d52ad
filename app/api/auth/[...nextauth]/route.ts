import NextAuth from "next-auth";
import { NextRequest } from "next/server";
import { authOptions } from "@/app/api/auth/options";
import { cookie, sessionCaller, sessionIn } from "@/app/api/auth/session-cookie";
import { countFailure, readForm } from "@/app/api/auth/anonymous";
import { toOffshootError } from "@/lib/model/error";
import { runtime } from "@/lib/server/runtime";

/** The actions of next-auth that are served. The others would let anybody write to the log, or show its own pages. */
const actions = {
  GET: ["providers", "csrf", "session", "signin", "callback", "error"],
  POST: ["signin", "signout"],
};

async function handle(request: NextRequest, context: { params: Promise<{ nextauth: string[] }> }): Promise<Response> {
  const { auth } = runtime();
  const [action = ""] = (await context.params).nextauth;
  const { url, headers } = request;
  const method = request.method === "POST" ? "POST" : "GET";
  if (!actions[method].includes(action)) return new Response(null, { status: 404 });
  if (action === "session" && !(await sessionCaller(request.headers))) return Response.json({});

  const needsProvider = ["providers", "signin", "callback"].includes(action);
  const endpoints = needsProvider ? await auth.provider?.endpoints().catch(() => undefined) : undefined;
  const body = method === "POST" ? await readForm(request) : undefined;
  const options = authOptions(endpoints);
  const answer: Response = await NextAuth(new NextRequest(url, { method, headers, body }), context, options);
  const setsSession = answer.headers.getSetCookie().some((set) => set.startsWith(cookie("session").name));

  if (action === "callback" && !setsSession) return countFailure(request, url) ?? answer;
  if (action !== "signout" || !setsSession) return answer;
  return auth.signOut(await sessionIn(request.headers)).then(
    () => answer,
    // The cookie goes in any case. Only a copy of it would go on working.
    (error: unknown) => {
      runtime().log.warn({ reason: toOffshootError(error).message }, "A sign-out could not be stored");
      return answer;
    },
  );
}

export { handle as GET, handle as POST };
