"use client";
import { Flag } from "lucide-react";
import type { ReactNode } from "react";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { Button } from "@/components/ui/button";
import { ShowMore } from "@/components/ui/show-more";
import { describeOverride, placeOfOverride } from "@/lib/model/env-words";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { shorten } from "@/lib/model/text";
import { useEnvDialog } from "./use-env-dialog";

/** Says on every tab that the environment does not run just what its files say. */
export function OverridesNotice({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const [, open] = useEnvDialog();
  const refusal = useDeployRefusal(environment, "change");
  if (!environment.env) return null;
  return (
    <section aria-label="Variables set over the manifests" className="rounded-lg border border-warn/30 bg-warn-soft">
      <ShowMore items={environment.env} step={5} noun="variable">
        {(shown) => (
          <ul className="py-1">
            {shown.map((one) => (
              <li key={`${one.workload} ${one.container} ${one.name}`} className="flex items-start gap-2.5 pr-2 pl-4">
                <Flag className="mt-2 size-4 text-warn" />
                <p className="min-w-0 flex-1 py-1.5 wrap-anywhere">
                  <code className="font-medium">
                    {one.name}
                    {!one.secret && `=${shorten(one.value, 80)}`}
                  </code>
                  {one.secret && ", a secret,"} {describeOverride(one)}
                </p>
                <Button
                  look="quiet"
                  className="mt-0.5"
                  refusal={refusal}
                  aria-label={`Remove ${one.name} from ${placeOfOverride(one)}`}
                  onClick={() => open({ ...one, remove: true })}
                >
                  Remove…
                </Button>
              </li>
            ))}
          </ul>
        )}
      </ShowMore>
    </section>
  );
}
