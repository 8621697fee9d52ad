"use client";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { toast } from "sonner";
import { Denied } from "@/components/access/denied";
import { useDenial } from "@/components/access/use-rights";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Empty } from "@/components/ui/empty";
import { Section } from "@/components/ui/section";
import { Tag } from "@/components/ui/tag";
import { RelativeTime, useNow } from "@/components/ui/time";
import { enumerate } from "@/lib/model/text";
import type { Token } from "@/lib/model/token";
import { NewTokenDialog } from "./new-token";

function Use({ usedAt }: Token): ReactNode {
  if (!usedAt) return "Never used";
  return (
    <>
      Used <RelativeTime time={usedAt} />
    </>
  );
}

function RevokeDialog({ token, onClose }: { token: Token; onClose: () => void }): ReactNode {
  const client = useQueryClient();
  const offline = useOffline();
  const revoke = useMutation({
    mutationFn: () => offshoot.revokeToken(token.id),
    onSettled: () => client.invalidateQueries(queries.tokens(offshoot)),
    onSuccess: () => {
      toast.success(`Revoked ${token.name}`);
      onClose();
    },
  });
  return (
    <Dialog
      title={`Revoke ${token.name}?`}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button look="danger" busy={revoke.isPending} refusal={offline} onClick={() => revoke.mutate()}>
            Revoke
          </Button>
        </>
      }
    >
      <p>Whatever uses it is refused from now on. The environments that it launched stay.</p>
      <p className="text-muted">
        <Use {...token} />.
      </p>
      {revoke.error && <ErrorNotice error={revoke.error} />}
    </Dialog>
  );
}

function Row({ token, onRevoke }: { token: Token; onRevoke: () => void }): ReactNode {
  const { id, name, role, projects, createdBy, expiresAt } = token;
  const expired = Date.parse(expiresAt) <= useNow();
  return (
    <li className="flex items-center gap-x-4 py-2.5 pr-2.5 pl-4">
      <div className="min-w-0 flex-1">
        <p className="flex flex-wrap items-center gap-x-2 wrap-anywhere">
          <span className="font-medium">{name}</span> <Tag>{role}</Tag>{" "}
          <span className="text-muted">{projects ? enumerate(projects) : "every project"}</span>
          {expired && <Tag tone="bad">expired</Tag>}
        </p>
        <p className="mt-0.5 text-xs leading-5 text-muted wrap-anywhere">
          {expired ? "Expired" : "Expires"} <RelativeTime time={expiresAt} /> · <Use {...token} /> · Made by {createdBy}{" "}
          · <code>{id}</code>
        </p>
      </div>
      <Button look="quiet" aria-label={`Revoke ${name}`} onClick={onRevoke}>
        Revoke…
      </Button>
    </li>
  );
}

function Tokens(): ReactNode {
  const query = useQuery(queries.tokens(offshoot));
  const offline = useOffline();
  const [making, setMaking] = useState(false);
  const [revoking, setRevoking] = useState<Token>();
  const make = (
    <Button icon={Plus} refusal={offline} className="text-ink" onClick={() => setMaking(true)}>
      New token…
    </Button>
  );
  return (
    <Section title="API tokens" aside={make}>
      <Loaded query={query} doing="Reading the tokens…">
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={KeyRound} title="No API tokens yet">
              <p>A token lets a pipeline or a script use this server, with one role in the projects that you choose.</p>
            </Empty>
          ) : (
            <ul className="divide-y">
              {items.map((token) => (
                <Row key={token.id} token={token} onRevoke={() => setRevoking(token)} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {making && <NewTokenDialog onClose={() => setMaking(false)} />}
      {revoking && <RevokeDialog token={revoking} onClose={() => setRevoking(undefined)} />}
    </Section>
  );
}

export function TokensSection(): ReactNode {
  const denial = useDenial("tokens");
  return denial ? <Denied title="API tokens are closed to you" reason={denial} /> : <Tokens />;
}
