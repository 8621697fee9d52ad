"use client";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useRefusal } from "@/components/access/use-rights";
import { sameEnvironment } from "@/components/actions/preconditions";
import { offshoot } from "@/components/data/client";
import { useFullTitle } from "@/components/environment/environment-name";
import { announceError } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import type { ButtonLook } from "@/components/ui/button-style";
import type { Subject } from "@/lib/model/access";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Lifetime } from "@/lib/model/expiry";
import type { Named } from "@/lib/model/names";
import { useLifetimeChange } from "./use-lifetime";

export function localTime(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function announceExtended(title: string, { expiresAt, sleeping }: Lifetime): void {
  const description = sleeping ? "It is asleep, and wakes when it is opened." : undefined;
  toast.success(expiresAt ? `${title} now expires ${localTime(expiresAt)}` : `${title} never expires`, { description });
}

interface Props {
  environment: Named & Subject & { id?: string };
  look?: ButtonLook;
}

/** One click starts the whole lifetime again. */
export function ExtendButton({ environment, look }: Props): ReactNode {
  const { project, cluster } = environment;
  const name = qualifiedName(environment);
  const title = useFullTitle()(environment);
  const refusal = useRefusal("keep", { project, cluster });
  const { mutateAsync, isPending } = useLifetimeChange(() =>
    offshoot.extend(name, { preconditions: sameEnvironment(environment) }),
  );
  // The button is gone by the time of the answer, and with it the callbacks of `mutate`.
  const extend = (): void =>
    void mutateAsync(undefined).then(
      (lifetime) => announceExtended(title, lifetime),
      (error: unknown) => announceError(`${title} was not extended`, error),
    );
  return (
    <Button look={look} aria-label={`Extend ${title}`} busy={isPending} refusal={refusal} onClick={extend}>
      Extend
    </Button>
  );
}
