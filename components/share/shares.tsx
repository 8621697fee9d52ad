"use client";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { RelativeTime } from "@/components/ui/time";
import { splitQualifiedName } from "@/lib/model/cluster-names";

/** The links of an environment that still work. */
export function Shares({ name }: { name: string }): ReactNode {
  const client = useQueryClient();
  const offline = useOffline(splitQualifiedName(name));
  const { data, error, refetch } = useQuery(queries.shares(offshoot, name));
  const revoke = useMutation({
    mutationFn: (id: string) => offshoot.revokeShare(name, id),
    onSuccess: () => toast.success("Its link and token no longer work"),
    onSettled: () => client.invalidateQueries(queries.shares(offshoot, name)),
  });
  if (!data) return error && <ErrorNotice error={error} retry={refetch} />;
  if (data.items.length === 0) return null;
  return (
    <section aria-label="Shared now" className="space-y-1.5 pt-1">
      <h3 className="font-medium">Shared now</h3>
      <ul className="divide-y rounded-md border">
        {data.items.map(({ id, note = `Link ${id}`, createdBy, expiresAt }) => (
          <li key={id} className="flex items-center gap-3 px-3 py-1.5">
            <div className="min-w-0 flex-1 wrap-anywhere">
              <p>{note}</p>
              <p className="text-xs text-muted">
                By {createdBy} · expires <RelativeTime time={expiresAt} />
              </p>
            </div>
            <Button
              aria-label={`Revoke ${note}`}
              busy={revoke.isPending && revoke.variables === id}
              refusal={offline}
              onClick={() => revoke.mutate(id)}
            >
              Revoke
            </Button>
          </li>
        ))}
      </ul>
      {revoke.error && <ErrorNotice error={revoke.error} />}
    </section>
  );
}
