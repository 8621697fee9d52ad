"use client";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { announceError } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { Button } from "@/components/ui/button";
import { Empty } from "@/components/ui/empty";
import { Section } from "@/components/ui/section";
import { RelativeTime } from "@/components/ui/time";
import type { Login } from "@/lib/model/login";

function Row({ id, person, device = "Not fetched yet", createdAt, expiresAt }: Login): ReactNode {
  const client = useQueryClient();
  const offline = useOffline();
  const revoke = useMutation({
    mutationFn: () => offshoot.revokeLogin(id),
    onSuccess: () => toast.success(`Revoked the login of ${person}`),
    onError: (error) => announceError("The login was not revoked", error),
    onSettled: () => client.invalidateQueries(queries.logins(offshoot)),
  });
  return (
    <li className="flex items-center gap-x-4 py-2.5 pr-2.5 pl-4">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p>
          <span className="mr-1 font-medium">{device}</span> <span className="text-muted">{person}</span>
        </p>
        <p className="mt-0.5 text-xs leading-5 text-muted">
          Signed in <RelativeTime time={createdAt} /> · Expires <RelativeTime time={expiresAt} /> · <code>{id}</code>
        </p>
      </div>
      <Button
        look="quiet"
        aria-label={`Revoke the login ${id} of ${person}`}
        busy={revoke.isPending}
        refusal={offline}
        onClick={() => revoke.mutate()}
      >
        Revoke
      </Button>
    </li>
  );
}

export function LoginsSection(): ReactNode {
  const query = useQuery(queries.logins(offshoot));
  return (
    <Section title="Command-line logins">
      <Loaded query={query} doing="Reading the logins…">
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={SquareTerminal} title="No command line is signed in">
              <p>
                Run <code className="wrap-anywhere">offshoot login {location.origin}</code> to work with your own roles,
                and without a kubeconfig.
              </p>
            </Empty>
          ) : (
            <ul className="divide-y">
              {items.map((login) => (
                <Row key={login.id} {...login} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}
