import { headers } from "next/headers";
import type { ReactNode } from "react";
import { sessionCaller } from "@/app/api/auth/session-cookie";
import { signedIn } from "@/app/session";
import { ConfirmLogin } from "@/components/access/confirm-login";
import { Providers } from "@/components/data/providers";

export default async function LoginPage({
  searchParams,
}: {
  searchParams: Promise<{ code?: string | string[] }>;
}): Promise<ReactNode> {
  const offshoot = await signedIn();
  const [{ code }, overview, caller] = await Promise.all([
    searchParams,
    offshoot.overview(),
    sessionCaller(await headers()),
  ]);
  const until = new Date(caller?.session?.until ?? 0).toISOString();
  return (
    <Providers overview={overview}>
      <ConfirmLogin code={typeof code === "string" ? code.slice(0, 40) : ""} until={until} />
    </Providers>
  );
}
