import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { sessionIn } from "@/app/api/auth/session-cookie";
import { Gate } from "@/components/access/gate";
import { SignInButton, SignOutButton } from "@/components/access/session-buttons";
import { Callout } from "@/components/ui/callout";
import { GROUPS_OMITTED, hasAnyRole } from "@/lib/model/access";
import { runtime } from "@/lib/server/runtime";

function Fact({ term, values }: { term: string; values: unknown }): ReactNode {
  return (
    <div className="px-4 py-2.5">
      <dt className="text-xs text-muted">{term}</dt>
      <dd className="wrap-anywhere">{(Array.isArray(values) && values.join(", ")) || "None"}</dd>
    </div>
  );
}

export default async function NoAccessPage(): Promise<ReactNode> {
  const { auth } = runtime();
  const session = await sessionIn(await headers());
  const caller = await auth.bySession(session);
  if (!caller || !auth.provider || hasAnyRole(caller.rights)) redirect("/");
  const { type, name } = auth.provider;
  const { groupsOmitted } = caller.rights;
  const lead = (
    <>
      You are signed in as <span className="font-medium text-ink">{caller.name}</span>, who has no role here. An admin
      can give one to any of these.
    </>
  );
  return (
    <Gate title="No access" heading="You have no access yet" lead={lead}>
      <dl className="card divide-y">
        <Fact term="Verified e-mail addresses" values={session?.emails} />
        <Fact term="Groups" values={groupsOmitted ? ["Unknown"] : session?.groups} />
      </dl>
      {groupsOmitted && <Callout tone="warn">{GROUPS_OMITTED}</Callout>}
      {session?.hostedDomain === null && (
        <Callout tone="warn">
          This is a personal Google account, so the domain of its address gives no role. Sign in with the account that
          your organisation manages.
        </Callout>
      )}
      <div className="space-y-2">
        <SignInButton provider={{ type, name }} page="/" origin={auth.origin} label="Check again" />
        <SignOutButton />
      </div>
    </Gate>
  );
}
