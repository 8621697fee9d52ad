import type { ReactNode } from "react";
import { ownPage } from "@/app/api/auth/session-cookie";
import type { SearchParams } from "@/app/first-paint";
import { Gate } from "@/components/access/gate";
import { CallbackField, SignInButton } from "@/components/access/session-buttons";
import { buttonStyle } from "@/components/ui/button-style";
import { Callout } from "@/components/ui/callout";
import { Prose } from "@/components/ui/prose";
import { runtime, type Provider } from "@/lib/server/runtime";

const titles = { title: "Sign in", heading: "Sign in to Offshoot" };

function Failure({ cause, children }: { cause: string; children: string }): ReactNode {
  return (
    <Callout tone="bad" role="alert">
      <p className="font-medium">{cause}</p>
      <p>{children}</p>
    </Callout>
  );
}

function ByLink({ page, failed }: { page: string; failed: boolean }): ReactNode {
  const lead = <Prose>Open the link that `npm start` or `offshoot serve` printed, or paste it here.</Prose>;
  return (
    <Gate {...titles} lead={lead}>
      {failed && (
        <Failure cause="That link does not sign you in.">
          Copy the whole of the one that the server printed when it last started.
        </Failure>
      )}
      <form method="post" action="/api/auth/link" className="space-y-3">
        <CallbackField page={page} />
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
    </Gate>
  );
}

async function ByProvider(props: { provider: Provider; page: string; failed: boolean }): Promise<ReactNode> {
  const { provider, page, failed } = props;
  const { type, name } = provider;
  const reachable = await provider.endpoints().then(Boolean, () => false);
  // Somebody whom the gate has sent here may never have heard of Offshoot.
  const words = page.startsWith("/enter?")
    ? { ...titles, heading: "Sign in to open this site", lead: undefined }
    : { ...titles, lead: "Review environments for your team's branches." };
  return (
    <Gate {...words}>
      {!reachable ? (
        <Failure cause={`Offshoot cannot reach ${name}.`}>
          Try again in a moment. If it stays so, the server&apos;s log tells an admin why.
        </Failure>
      ) : (
        failed && (
          <Failure cause="You were not signed in.">
            It was cancelled, refused or took too long. Try again. If it keeps failing, the server&apos;s log tells an
            admin why.
          </Failure>
        )
      )}
      <SignInButton provider={{ type, name }} page={page} origin={runtime().auth.origin} />
    </Gate>
  );
}

export default async function SignInPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const { callbackUrl, error } = await searchParams;
  const { provider, origin } = runtime().auth;
  // After a failure, next-auth hands the page back as a whole address.
  const wanted = typeof callbackUrl === "string" ? callbackUrl : "/";
  const page = ownPage(origin && wanted.startsWith(origin) ? wanted.slice(origin.length) : wanted);
  const props = { page: page.startsWith("/sign-in") ? "/" : page, failed: Boolean(error) };
  return provider ? <ByProvider provider={provider} {...props} /> : <ByLink {...props} />;
}
