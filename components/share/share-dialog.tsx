"use client";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Copy } from "lucide-react";
import { useId, useState, type FormEvent, type ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { WithEnvironment } from "@/components/actions/action-dialog";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { useFullTitle } from "@/components/environment/environment-name";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { copyText } from "@/components/ui/copy";
import { Dialog } from "@/components/ui/dialog";
import { Prose } from "@/components/ui/prose";
import { Segmented } from "@/components/ui/segmented";
import { RelativeTime } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import { DEFAULT_SHARE_LIFE, LONGEST_SHARE_LIFE, type NewShare } from "@/lib/model/share";
import { Shares } from "./shares";

const lives = [
  { value: "1h", label: "1 hour" },
  { value: DEFAULT_SHARE_LIFE, label: "1 day" },
  { value: "7d", label: "1 week" },
  { value: LONGEST_SHARE_LIFE, label: "30 days" },
];

function Secret({ what, value, children }: { what: "link" | "token"; value: string; children: string }): ReactNode {
  const label = useId();
  const isMain = what === "link";
  return (
    <div className="space-y-1.5">
      <p id={label} className="font-medium">
        <Prose>{children}</Prose>
      </p>
      <div className="flex items-center gap-2">
        <output
          aria-labelledby={label}
          className="min-w-0 flex-1 rounded-md border bg-wash px-2.5 py-1.5 font-mono text-xs break-all select-all"
        >
          {value}
        </output>
        <Button
          look={isMain ? "primary" : "normal"}
          icon={Copy}
          autoFocus={isMain}
          aria-label={`Copy the ${what}`}
          onClick={() => void copyText(value, `the ${what}`)}
        >
          Copy
        </Button>
      </div>
    </div>
  );
}

function Made({ share, title, onClose }: { share: NewShare; title: string; onClose: () => void }): ReactNode {
  return (
    <Dialog title={title} sticky onClose={onClose} footer={<Button onClick={onClose}>Done</Button>}>
      <p className="text-muted">
        Copy what you need now: neither is shown again. Both expire <RelativeTime time={share.expiresAt} />.
      </p>
      <Secret what="link" value={share.link}>
        Link for a guest
      </Secret>
      <Secret what="token" value={share.token}>
        Token for tests, in the header `X-Offshoot-Token`
      </Secret>
    </Dialog>
  );
}

function ShareDialog({ environment, onClose }: { environment: Environment; onClose: () => void }): ReactNode {
  const name = qualifiedName(environment);
  const title = `Share ${useFullTitle()(environment)}`;
  const client = useQueryClient();
  const form = useId();
  const offline = useOffline(environment);
  const denial = useDenial("share", environment);
  const [note, setNote] = useState("");
  const [life, setLife] = useState(DEFAULT_SHARE_LIFE);
  const create = useMutation({
    mutationFn: () => offshoot.createShare(name, { for: life, note }),
    onSuccess: () => client.invalidateQueries(queries.shares(offshoot, name)),
    gcTime: 0,
  });
  if (create.data) return <Made share={create.data} title={title} onClose={onClose} />;

  function submit(event: FormEvent): void {
    event.preventDefault();
    create.mutate();
  }
  return (
    <Dialog
      title={title}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Close</Button>
          <Button type="submit" form={form} look="primary" busy={create.isPending} refusal={denial ?? offline}>
            Make link
          </Button>
        </>
      }
    >
      <p className="text-muted">Whoever has the link can open this one app without signing in, and nothing else.</p>
      {environment.access === "open" && (
        <Callout tone="warn">
          <p>It is open: it has a way in that asks for no sign-in, and that stays when a link expires.</p>
        </Callout>
      )}
      <form id={form} onSubmit={submit} className="space-y-3 max-sm:[&_button]:px-2">
        <label className="block space-y-1.5">
          <span className="block font-medium">
            Who it is for <span className="font-normal text-muted">(optional)</span>
          </span>
          <input
            autoFocus
            maxLength={100}
            autoComplete="off"
            placeholder="Customer demo"
            value={note}
            onChange={({ target }) => setNote(target.value)}
            className="field"
          />
        </label>
        <div className="space-y-1.5">
          <p className="font-medium">Expires in</p>
          <Segmented label="Expires in" value={life} choices={lives} onChange={setLife} />
        </div>
        {create.error && <ErrorNotice error={create.error} />}
      </form>
      {!denial && <Shares name={name} />}
    </Dialog>
  );
}

export function ShareHost(): ReactNode {
  const [name, setName] = useDialogTarget("share");
  const onClose = (): void => setName(null);
  return (
    name && (
      <WithEnvironment key={name} name={name} onClose={onClose}>
        {(environment) => <ShareDialog environment={environment} onClose={onClose} />}
      </WithEnvironment>
    )
  );
}
