"use client";
import { useMutation, useQuery } from "@tanstack/react-query";
import Link from "next/link";
import { useState, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { useOffline, useOverview } from "@/components/data/live";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Callout } from "@/components/ui/callout";
import { Input } from "@/components/ui/field";
import { RelativeTime } from "@/components/ui/time";
import { describeRoles } from "@/lib/model/access";
import { LOGIN_CODE, tidyLoginCode } from "@/lib/model/login-code";
import { Gate } from "./gate";

const TITLE = "Sign in a command line";

/** It says that a command line is signed in only once that has fetched its token. */
function Confirmed({ id }: { id: string }): ReactNode {
  const { data: login, error } = useQuery({
    queryKey: ["login", id],
    queryFn: async () => (await offshoot.logins()).items.find((one) => one.id === id) ?? null,
    refetchInterval: ({ state: { data } }) => data !== null && !data?.device && 1000,
  });
  const [heading, lead] = login?.device
    ? ["Your command line is signed in", `It is on ${login.device}. You can close this page.`]
    : login === null
      ? ["No command line came for this code", "It was mistyped, or the command had ended. Run offshoot login again."]
      : ["Waiting for your command line…", "This takes a second or two, if it is still waiting with this code."];
  return (
    <Gate title={TITLE} heading={heading} lead={<span role="status">{lead}</span>}>
      {error && <ErrorNotice error={error} />}
      <Link href="/settings?tab=logins" className={buttonStyle()}>
        See or revoke your logins
      </Link>
    </Gate>
  );
}

export function ConfirmLogin({ code: given, until }: { code: string; until: string }): ReactNode {
  const { actor, rights } = useOverview();
  const offline = useOffline();
  const [typed, setTyped] = useState(given);
  const code = tidyLoginCode(typed);
  const confirm = useMutation({ mutationFn: () => offshoot.approveLogin(code) });
  if (confirm.data) return <Confirmed id={confirm.data.id} />;
  const refusal = LOGIN_CODE.test(code) ? offline : "Type the 16 letters and digits that your terminal shows.";
  const lead = (
    <>
      It will act as <span className="font-medium text-ink">{actor}</span> ({describeRoles(rights)}) until your session
      ends, <RelativeTime time={until} />, or you sign out.
    </>
  );
  return (
    <Gate title={TITLE} heading="Sign in your command line?" lead={lead}>
      <form
        className="space-y-4"
        onSubmit={(event) => {
          event.preventDefault();
          if (!refusal && !confirm.isPending) confirm.mutate();
        }}
      >
        <label className="block space-y-1">
          <span className="block font-medium">The code in your terminal</span>
          <Input
            value={typed}
            className="field h-11 text-center font-mono text-lg uppercase"
            placeholder="XXXX-XXXX-XXXX-XXXX"
            autoComplete="off"
            spellCheck={false}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
        <Callout tone="warn">
          <p>
            Confirm only if you have just run <code>offshoot login</code> yourself. If somebody sent you this link or
            code, they would get to act as you.
          </p>
        </Callout>
        {confirm.error && <ErrorNotice error={confirm.error} />}
        <div className="flex justify-end gap-2">
          <Link href="/" className={buttonStyle()}>
            Cancel
          </Link>
          <Button type="submit" look="primary" busy={confirm.isPending} refusal={refusal}>
            Confirm
          </Button>
        </div>
      </form>
    </Gate>
  );
}
