"use client";
import { useQuery } from "@tanstack/react-query";
import { RotateCw, Undo2 } from "lucide-react";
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
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { DriftItem } from "@/lib/model/history";
import { isWriting } from "@/lib/model/writing";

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
  const { name, status, revision, operations } = environment;
  const router = useRouter();
  const refusal = useDeployRefusal(environment, "change");
  // Halfway through an operation, everything that it has yet to write would look like drift.
  const settled = status !== "deleting" && revision > 0 && !(operations[0] && isWriting(operations[0]));
  const { data, error, isFetching, refetch } = useQuery({ ...queries.drift(offshoot, name), enabled: settled });
  const drift = settled && data?.revision === revision ? data : undefined;
  if (status === "deleting") return null;

  return (
    <Section
      title="Drift"
      aside={
        <Button
          look="quiet"
          icon={RotateCw}
          busy={isFetching}
          refusal={settled ? undefined : "A deploy is under way."}
          onClick={() => void refetch()}
        >
          Check again
        </Button>
      }
    >
      {error && settled ? (
        <div className="p-3">
          <ErrorNotice error={error} />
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
        <p className="px-4 py-3 text-muted">
          {drift ? "Nothing was changed by hand." : "Looking for changes made by hand…"}
        </p>
      )}
      {drift && drift.items.length > 0 && (
        <div className="flex justify-end border-t px-4 py-2.5">
          <Button
            icon={Undo2}
            refusal={refusal}
            onClick={() => router.push(previewAddress(name, { revision, resetDrift: true }))}
          >
            Reset drift
          </Button>
        </div>
      )}
    </Section>
  );
}
