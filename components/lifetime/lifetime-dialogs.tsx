"use client";
import { useState, type ReactNode } from "react";
import { toast } from "sonner";
import { useDenial } from "@/components/access/use-rights";
import { ActionDialog, WithEnvironment } from "@/components/actions/action-dialog";
import { HoldNotice } from "@/components/actions/notices";
import { asSeen, sameEnvironment } from "@/components/actions/preconditions";
import { offshoot } from "@/components/data/client";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { useFullTitle } from "@/components/environment/environment-name";
import { Callout } from "@/components/ui/callout";
import { Segmented } from "@/components/ui/segmented";
import { RelativeTime, useNow } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import { parseDuration } from "@/lib/model/duration";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { standingHold } from "@/lib/model/held";
import { DEFAULT_HOLD } from "@/lib/model/hold";
import { announceExtended, localTime } from "./extend-button";

interface Props {
  environment: EnvironmentDetail;
  title: string;
  onClose: () => void;
}

const days = [
  { value: "1d", label: "1 day" },
  { value: "3d", label: "3 days" },
  { value: "7d", label: "1 week" },
];

function ExtendDialog({ environment, title, onClose }: Props): ReactNode {
  const { expiresAt } = environment;
  const name = qualifiedName(environment);
  const [by, setBy] = useState("1d");
  const now = useNow();
  const submit = async (): Promise<void> =>
    announceExtended(title, await offshoot.extend(name, { by, preconditions: sameEnvironment(environment) }));
  return (
    <ActionDialog environment={environment} title={`Extend ${title}`} verb="Extend" submit={submit} onClose={onClose}>
      <Segmented label="By how long" value={by} choices={days} onChange={setBy} />
      <p className="text-muted">
        {expiresAt
          ? `It will expire ${localTime(Math.max(now, Date.parse(expiresAt)) + parseDuration(by))}.`
          : "It has no lifetime, so it never expires."}
      </p>
    </ActionDialog>
  );
}

function HoldDialog({ environment, title, onClose }: Props): ReactNode {
  const name = qualifiedName(environment);
  const forGood = useDenial("pin", environment) ? [] : [{ value: "pin", label: "For good" }];
  const [reason, setReason] = useState("");
  const [length, setLength] = useState<string>(DEFAULT_HOLD);
  const now = useNow();
  const pin = length === "pin";
  async function submit(): Promise<void> {
    const preconditions = { ...asSeen(environment), ...(pin && { pin: environment.pin?.since ?? null }) };
    await offshoot.hold(name, { reason, preconditions, ...(pin ? { pin } : { for: length }) });
    toast.success(`${title} is ${pin ? "pinned" : "held"}`);
  }
  return (
    <ActionDialog
      environment={environment}
      title={`Hold ${title}`}
      verb={pin ? "Pin" : "Hold"}
      submit={submit}
      onClose={onClose}
    >
      <HoldNotice environment={environment}>Ask them, or release it first.</HoldNotice>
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
    </ActionDialog>
  );
}

function ReleaseDialog({ environment, title, onClose, pin = false }: Props & { pin?: boolean }): ReactNode {
  const now = useNow();
  const { expiresAt, ...standing } = environment;
  const name = qualifiedName(environment);
  const hold = standingHold(standing, now);
  const lifted = pin ? standing.pin : hold;
  const expired = Date.parse(expiresAt ?? "") <= now && !pin && !standing.pin;
  async function submit(): Promise<void> {
    const seen = pin ? { pin: standing.pin?.since ?? null } : { hold: standing.hold?.since ?? null };
    await offshoot.release(name, { pin, preconditions: { ...sameEnvironment(environment), ...seen } });
    toast.success(`${title} is ${pin ? "no longer pinned" : "released"}`);
  }
  const verb = pin ? "Unpin" : "Release";
  return (
    <ActionDialog environment={environment} title={`${verb} ${title}?`} verb={verb} submit={submit} onClose={onClose}>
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
    </ActionDialog>
  );
}

const dialogs = {
  extend: ExtendDialog,
  hold: HoldDialog,
  release: ReleaseDialog,
  unpin: (props: Props) => <ReleaseDialog {...props} pin />,
};

function Host({ dialog }: { dialog: keyof typeof dialogs }): ReactNode {
  const [name, setName] = useDialogTarget(dialog);
  const fullTitle = useFullTitle();
  const Form = dialogs[dialog];
  const onClose = (): void => setName(null);
  return (
    name && (
      <WithEnvironment key={name} name={name} onClose={onClose}>
        {(environment) => <Form environment={environment} title={fullTitle(environment)} onClose={onClose} />}
      </WithEnvironment>
    )
  );
}

export function LifetimeDialogs(): ReactNode {
  return (["extend", "hold", "release", "unpin"] as const).map((dialog) => <Host key={dialog} dialog={dialog} />);
}
