import type { ReactNode } from "react";
import type { SearchParams } from "@/app/first-paint";
import { buttonStyle } from "@/components/ui/button-style";
import { Callout } from "@/components/ui/callout";
import { Logo } from "@/components/ui/logo";
import { PageTitle } from "@/components/ui/page-title";
import { Prose } from "@/components/ui/prose";

export default async function SignInPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const { callbackUrl, error } = await searchParams;
  return (
    <main className="mx-auto max-w-sm space-y-5 px-4 pt-[16dvh]">
      <PageTitle title="Sign in" />
      <Logo className="size-10" />
      <div>
        <h1 className="text-xl font-semibold tracking-tight">Sign in to Offshoot</h1>
        <p className="mt-1.5 text-muted">
          <Prose>Open the link that `npm start` or `offshoot serve` printed, or paste it here.</Prose>
        </p>
      </div>
      {error && (
        <Callout tone="bad" role="alert">
          <p className="font-medium">That link does not sign you in.</p>
          <p>Copy the whole of the one that the server printed when it last started.</p>
        </Callout>
      )}
      <form method="post" action="/api/auth/link" className="space-y-3">
        <input type="hidden" name="callbackUrl" value={typeof callbackUrl === "string" ? callbackUrl : "/"} />
        <label className="block font-medium">
          Link or token
          <input
            name="token"
            required
            autoFocus
            autoComplete="off"
            spellCheck={false}
            className="field mt-1.5 font-normal"
          />
        </label>
        <button type="submit" className={`${buttonStyle("primary")} w-full`}>
          Sign in
        </button>
      </form>
    </main>
  );
}
