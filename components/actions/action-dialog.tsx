"use client";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useId, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { FormDialog } from "@/components/ui/form-dialog";
import { qualifiedName } from "@/lib/model/cluster-names";
import { conflictOf, type Conflict } from "@/lib/model/conflict";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { GoneDialog } from "./gone-dialog";
import { ConflictNotice } from "./notices";

interface SeenProps {
  name: string;
  onClose: () => void;
  children: (environment: EnvironmentDetail) => ReactNode;
}

/** Reads the environment for an `ActionDialog`. It never changes under its reader: only a refusal has it read again. */
export function WithEnvironment({ name, onClose, children }: SeenProps): ReactNode {
  const { data, error, refetch } = useQuery({
    queryKey: ["seen", name, useId()],
    queryFn: () => offshoot.status(name),
    gcTime: 0,
    staleTime: Infinity,
  });
  if (conflictOf(error) === "gone") return <GoneDialog name={name} environment={undefined} onClose={onClose} />;
  if (data?.status === "deleted" || data?.status === "deleting")
    return <GoneDialog name={name} environment={data} onClose={onClose} />;
  if (data) return children(data);
  return (
    error && (
      <Dialog title={name} onClose={onClose} footer={<Button onClick={onClose}>Cancel</Button>}>
        <ErrorNotice error={error} retry={refetch} />
      </Dialog>
    )
  );
}

interface Props {
  environment: EnvironmentDetail;
  title: string;
  verb: string;
  submit: () => Promise<unknown>;
  /** Why the action was refused before the dialog opened. */
  conflict?: Conflict | null;
  refusal?: string | undefined;
  onClose: () => void;
  children: ReactNode;
}

/** A form that acts on one environment. If that has changed, it says how, keeps what was typed and asks again. */
export function ActionDialog({ environment, title, verb, submit, onClose, children, ...props }: Props): ReactNode {
  const client = useQueryClient();
  const offline = useOffline(environment);
  const { mutate, isPending, isIdle, error } = useMutation({
    mutationFn: submit,
    onSuccess: () => void client.invalidateQueries(queries.expiry(offshoot)),
    onError: (refused) =>
      conflictOf(refused) && client.invalidateQueries({ queryKey: ["seen", qualifiedName(environment)] }),
  });
  const conflict = isIdle ? props.conflict : conflictOf(error);
  return (
    <FormDialog
      title={title}
      verb={verb}
      busy={isPending}
      refusal={props.refusal ?? offline}
      onSubmit={() => mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      {conflict && <ConflictNotice conflict={conflict} environment={environment} />}
      {children}
      {error && !conflict && <ErrorNotice error={error} />}
    </FormDialog>
  );
}
