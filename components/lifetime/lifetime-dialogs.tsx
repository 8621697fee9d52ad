"use client";
import { useQuery } from "@tanstack/react-query";
import { useId, useState, type ReactNode } from "react";
import { toast } from "sonner";
import { useDenial } from "@/components/access/use-rights";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { useFullTitle } from "@/components/environment/environment-name";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { Dialog } from "@/components/ui/dialog";
import { Segmented } from "@/components/ui/segmented";
import { RelativeTime, useNow } from "@/components/ui/time";
import { parseDuration } from "@/lib/model/duration";
import type { Environment } from "@/lib/model/environment";
import { standingHold } from "@/lib/model/held";
import { DEFAULT_HOLD } from "@/lib/model/hold";
import { announceExtended, localTime } from "./extend-button";
import { useLifetimeChange } from "./use-lifetime";

interface Props {
  environment: Environment;
  title: string;
  onClose: () => void;
}

const days = [
  { value: "1d", label: "1 day" },
  { value: "3d", label: "3 days" },
  { value: "7d", label: "1 week" },
];

function FormDialog(props: {
  title: string;
  verb: string;
  submit: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  const { title, verb, submit, onClose, children } = props;
  const form = useId();
  const offline = useOffline();
  const change = useLifetimeChange(submit);
  return (
    <Dialog
      title={title}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" form={form} look="primary" busy={change.isPending} refusal={offline}>
            {verb}
          </Button>
        </>
      }
    >
      <form
        id={form}
        className="space-y-3 pt-1"
        onSubmit={(event) => {
          event.preventDefault();
          change.mutate(undefined, { onSuccess: onClose });
        }}
      >
        {children}
        {change.error && <ErrorNotice error={change.error} />}
      </form>
    </Dialog>
  );
}

function ExtendDialog({ environment: { name, expiresAt }, title, onClose }: Props): ReactNode {
  const [by, setBy] = useState("1d");
  const now = useNow();
  const submit = async (): Promise<void> => announceExtended(title, await offshoot.extend(name, { by }));
  return (
    <FormDialog title={`Extend ${title}`} verb="Extend" submit={submit} onClose={onClose}>
      <Segmented label="By how long" value={by} choices={days} onChange={setBy} />
      <p className="text-muted">
        {expiresAt
          ? `It will expire ${localTime(Math.max(now, Date.parse(expiresAt)) + parseDuration(by))}.`
          : "It has no lifetime, so it never expires."}
      </p>
    </FormDialog>
  );
}

function HoldDialog({ environment, title, onClose }: Props): ReactNode {
  const { name } = environment;
  const forGood = useDenial("pin", environment) ? [] : [{ value: "pin", label: "For good" }];
  const [reason, setReason] = useState("");
  const [length, setLength] = useState<string>(DEFAULT_HOLD);
  const now = useNow();
  const pin = length === "pin";
  async function submit(): Promise<void> {
    await offshoot.hold(name, pin ? { reason, pin } : { reason, for: length });
    toast.success(`${title} is ${pin ? "pinned" : "held"}`);
  }
  return (
    <FormDialog title={`Hold ${title}`} verb={pin ? "Pin" : "Hold"} submit={submit} onClose={onClose}>
      <label className="block space-y-1.5">
        <span className="block font-medium">Reason</span>
        <input
          autoFocus
          required
          maxLength={200}
          pattern=".*\S.*"
          autoComplete="off"
          placeholder="Testing the checkout"
          value={reason}
          onChange={({ target }) => setReason(target.value)}
          className="field"
        />
      </label>
      <div className="max-sm:[&_button]:px-1.5">
        <Segmented
          label="For how long"
          value={length}
          choices={[{ value: "4h", label: "4 hours" }, ...days, ...forGood]}
          onChange={setLength}
        />
      </div>
      <p className="text-muted">
        {pin
          ? "A pinned environment never expires, and no bulk action touches it. Pushes are still deployed."
          : `Until ${localTime(now + parseDuration(length))} no push, expiry or bulk action touches it. Others see your name and reason.`}
      </p>
    </FormDialog>
  );
}

function ReleaseDialog({ environment, title, onClose, pin = false }: Props & { pin?: boolean }): ReactNode {
  const now = useNow();
  // What is being released stays in view while the answer is on its way.
  const [{ name, expiresAt, ...standing }] = useState(environment);
  const hold = standingHold(standing, now);
  const lifted = pin ? standing.pin : hold;
  const expired = Date.parse(expiresAt ?? "") <= now && !pin && !standing.pin;
  async function submit(): Promise<void> {
    await offshoot.release(name, { pin });
    toast.success(`${title} is ${pin ? "no longer pinned" : "released"}`);
  }
  const verb = pin ? "Unpin" : "Release";
  return (
    <FormDialog title={`${verb} ${title}?`} verb={verb} submit={submit} onClose={onClose}>
      <p className="wrap-anywhere">
        {lifted ? (
          <>
            {pin ? "Pinned" : "Held"} by {lifted.by} <RelativeTime time={lifted.since} />: {lifted.reason}
          </>
        ) : (
          `It is not ${pin ? "pinned" : "held"}.`
        )}
      </p>
      {lifted && !pin && <p className="text-muted">A push that came during the hold is deployed afterwards.</p>}
      {lifted && pin && expiresAt && <p className="text-muted">Its lifetime starts again.</p>}
      {expired && (
        <Callout tone="warn">
          <p className="font-medium">Its lifetime is over, so it expires at once</p>
          <p>To keep it, extend it first.</p>
        </Callout>
      )}
    </FormDialog>
  );
}

const dialogs = {
  extend: ExtendDialog,
  hold: HoldDialog,
  release: ReleaseDialog,
  unpin: (props: Props) => <ReleaseDialog {...props} pin />,
};

function Opened({
  dialog,
  name,
  onClose,
}: {
  dialog: keyof typeof dialogs;
  name: string;
  onClose: () => void;
}): ReactNode {
  const query = useQuery({ ...queries.detail(offshoot, name), staleTime: 0 });
  const Form = dialogs[dialog];
  const fullTitle = useFullTitle();

  if (query.error && !query.data) {
    return (
      <Dialog title={name} onClose={onClose} footer={<Button onClick={onClose}>Cancel</Button>}>
        <ErrorNotice error={query.error} retry={query.refetch} />
      </Dialog>
    );
  }
  if (!query.data || !query.isFetchedAfterMount) return null;
  return <Form environment={query.data} title={fullTitle(query.data)} onClose={onClose} />;
}

function Host({ dialog }: { dialog: keyof typeof dialogs }): ReactNode {
  const [name, setName] = useDialogTarget(dialog);
  return name && <Opened key={name} dialog={dialog} name={name} onClose={() => setName(null)} />;
}

export function LifetimeDialogs(): ReactNode {
  return (["extend", "hold", "release", "unpin"] as const).map((dialog) => <Host key={dialog} dialog={dialog} />);
}
