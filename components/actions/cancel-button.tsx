"use client";
import { useMutation } from "@tanstack/react-query";
import { CircleStop } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useRefusal } from "@/components/access/use-rights";
import { offshoot } from "@/components/data/client";
import { useFullTitle } from "@/components/environment/environment-name";
import { announceError } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentState } from "@/lib/model/environment";
import { isCancellable } from "@/lib/model/writing";

/** It shows only while there is an operation to stop. */
export function CancelButton({ environment }: { environment: EnvironmentState }): ReactNode {
  const title = useFullTitle()(environment);
  const refusal = useRefusal("cancel", environment);
  const { mutate, isPending } = useMutation({
    mutationFn: () =>
      offshoot.cancel(qualifiedName(environment), { preconditions: { operation: environment.operations[0]?.id } }),
    onSuccess: ({ type }) => toast.success(`The ${type} of ${title} is cancelled`),
    onError: (error) => announceError("Nothing was cancelled", error),
  });
  const [operation] = environment.operations;
  if (!operation || !isCancellable(operation)) return null;
  return (
    <Button icon={CircleStop} busy={isPending} refusal={refusal} onClick={() => mutate()}>
      Cancel {operation.type === "test" ? "tests" : operation.type}
    </Button>
  );
}
