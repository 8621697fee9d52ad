import NextAuth, { type NextAuthOptions } from "next-auth";
import Credentials from "next-auth/providers/credentials";
import type { NextRequest } from "next/server";
import { cookie, SESSION_SECONDS } from "@/app/api/auth/session-cookie";
import { runtime } from "@/lib/server/runtime";

/** Made for each request, because the secret and the cookies' names are known only at run time. */
function options(): NextAuthOptions {
  const link = Credentials({
    id: "token",
    name: "Sign-in link",
    credentials: { token: { type: "password" } },
    authorize(given) {
      const actor = runtime().signInByLink(String(given?.token));
      return actor ? { id: actor.name, name: actor.name } : null;
    },
  });
  return {
    providers: [link],
    secret: runtime().session.secret,
    session: { strategy: "jwt", maxAge: SESSION_SECONDS },
    cookies: { sessionToken: cookie("session"), csrfToken: cookie("csrf"), callbackUrl: cookie("callback") },
    pages: { signIn: "/sign-in", error: "/sign-in" },
    logger: {
      // A cookie that has run out is no fault of the server, and its address comes from the checked Host header.
      error: (code) => (code === "JWT_SESSION_ERROR" ? undefined : runtime().log.error({ code }, "A sign-in failed")),
      warn: (code) => runtime().log.debug({ code }, "next-auth warns"),
    },
  };
}

function handle(request: NextRequest, context: { params: Promise<{ nextauth: string[] }> }): Promise<Response> {
  return NextAuth(request, context, options());
}

export { handle as GET, handle as POST };
