import type { NextRequest } from "next/server";
import { signInByLink } from "@/app/api/auth/sign-in-link";
import { readForm } from "@/app/api/auth/anonymous";

/** The sign-in page's form, which takes the printed link or only its token. */
export async function POST(request: NextRequest): Promise<Response> {
  const form = new URLSearchParams(await readForm(request));
  const pasted = (form.get("token") ?? "").trim();
  const response = await signInByLink(request, /token=([\w-]+)/.exec(pasted)?.[1] ?? pasted, form.get("callbackUrl"));
  if (!response.headers.has("location")) return response;
  // Next calls this server localhost, and the cookie belongs to whichever name the caller used.
  const { href, origin } = new URL(response.headers.get("location") ?? "/", request.url);
  response.headers.set("location", href.slice(origin.length));
  return response;
}
