"use client";
import { useQuery } from "@tanstack/react-query";
import { Undo2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { previewAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { ValueDiff } from "@/components/diff/value-diff";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/section";
import { ShowMore } from "@/components/ui/show-more";
import { RelativeTime } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { DriftItem } from "@/lib/model/history";
import { isWriting } from "@/lib/model/writing";

/** Most kinds are not watched, so no event tells of an edit. A hidden tab does not ask. */
const REFRESH_MS = 5000;

function Item({ item: { object, type, path, expected, actual, manager, time } }: { item: DriftItem }): ReactNode {
  return (
    <li className="space-y-1.5 px-4 py-2.5">
      <p className="wrap-anywhere">
        <span className="font-medium">{object}</span>{" "}
        <span className="text-muted">
          {path === null ? "was deleted" : type}
          {manager && ` by ${manager}`} {time && <RelativeTime time={time} />}
        </span>
      </p>
      {path !== null && (
        <div className="overflow-hidden rounded-md border">
          <code className="block bg-canvas px-3 py-1 text-xs leading-5 text-muted wrap-anywhere">{path}</code>
          {JSON.stringify(expected) !== JSON.stringify(actual) && (
            <ValueDiff before={expected} after={actual} layout="unified" />
          )}
        </div>
      )}
    </li>
  );
}

export function DriftSection({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { status, revision, operations } = environment;
  const name = qualifiedName(environment);
  const router = useRouter();
  const refusal = useDeployRefusal(environment, "change");
  // Halfway through an operation, everything that it has yet to write would look like drift.
  const settled = status !== "deleting" && revision > 0 && !(operations[0] && isWriting(operations[0]));
  const awake = settled && status !== "sleeping";
  const { data, error, refetch } = useQuery({
    ...queries.drift(offshoot, name),
    enabled: awake,
    refetchInterval: REFRESH_MS,
  });
  const drift = awake && data?.revision === revision ? data : undefined;
  if (status === "deleting") return null;

  return (
    <Section title="Drift">
      {error && awake ? (
        <div className="p-3">
          <ErrorNotice error={error} retry={refetch} />
        </div>
      ) : drift?.items.length ? (
        <ShowMore items={drift.items} step={10} noun="change">
          {(shown) => (
            <ul className="divide-y">
              {shown.map((item, index) => (
                <Item key={index} item={item} />
              ))}
            </ul>
          )}
        </ShowMore>
      ) : (
        <p className="p-4 text-muted">
          {drift
            ? "Nothing was changed by hand."
            : status === "sleeping"
              ? "It is not checked while it sleeps."
              : "Looking for changes made by hand…"}
        </p>
      )}
      {drift && drift.items.length > 0 && (
        <div className="flex justify-end border-t px-4 py-2.5">
          <Button
            icon={Undo2}
            refusal={refusal}
            onClick={() => router.push(previewAddress(name, { resetDrift: true }))}
          >
            Reset drift
          </Button>
        </div>
      )}
    </Section>
  );
}
