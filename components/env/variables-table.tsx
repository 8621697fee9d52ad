"use client";
import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { Loaded } from "@/components/problems/loaded";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/section";
import { Tag } from "@/components/ui/tag";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvList } from "@/lib/model/env";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { useEnvDialog } from "./use-env-dialog";

interface RowsProps extends Pick<EnvList, "overrides"> {
  of: EnvList["workloads"][number];
  refusal: string | undefined;
}

function Rows({ of: { workload, containers, variables }, overrides, refusal }: RowsProps): ReactNode {
  const [, open] = useEnvDialog();
  if (variables.length === 0) return <p className="px-4 py-3 text-muted">Its manifest names no variable.</p>;
  const several = containers.length > 1;
  return (
    <div className="max-h-72 overflow-y-auto">
      <table className="w-full table-fixed text-left">
        <thead className="text-xs text-muted">
          <tr className="*:py-1.5 *:font-medium">
            <th className="w-2/5 pl-4">Name</th>
            <th>Value</th>
            <th className="w-20">
              <span className="sr-only">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {variables.map(({ container, name, value, from, overridden }) => {
            const isOwn = overrides.some(
              (one) => one.workload === workload && one.name === name && one.container === container,
            );
            const target = { workload, name, container: isOwn || (several && !overridden) ? container : undefined };
            const label = several ? `${name} of ${container}` : name;
            return (
              <tr key={`${container} ${name}`} className="border-t">
                <th scope="row" className="py-1.5 pr-3 pl-4 font-normal wrap-anywhere">
                  <code className="text-xs font-medium">{name}</code>
                  {several && <span className="block text-xs text-muted">{container}</span>}
                </th>
                <td className="py-1.5 wrap-anywhere">
                  <div className="flex flex-wrap items-center gap-x-2">
                    {from ? (
                      <span className="text-xs text-muted">from {from}</span>
                    ) : (
                      <code className="line-clamp-3 text-xs whitespace-pre-wrap">{value}</code>
                    )}
                    {overridden && <Tag tone="warn">override</Tag>}
                  </div>
                </td>
                <td>
                  <div className="flex justify-end pr-2">
                    {overridden && (
                      <Button
                        look="quiet"
                        icon={Undo2}
                        refusal={refusal}
                        aria-label={`Go back to the manifest for ${label}`}
                        onClick={() => open({ ...target, remove: true })}
                      />
                    )}
                    <Button
                      look="quiet"
                      icon={Pencil}
                      refusal={refusal}
                      aria-label={`Change ${label}`}
                      onClick={() => open(target)}
                    />
                  </div>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

/** A workload's variables. Anything else, and what is not in the current revision, has none. */
export function VariablesTable({
  environment,
  workload,
}: {
  environment: EnvironmentDetail;
  workload: string;
}): ReactNode {
  const [, open] = useEnvDialog();
  const refusal = useDeployRefusal(environment, "change");
  const isStanding = environment.managed && environment.status !== "deleting";
  const query = useQuery({ ...queries.env(offshoot, qualifiedName(environment)), enabled: isStanding });
  const of = query.data?.workloads.find((one) => one.workload === workload);
  const isExpected = !query.data && /^(Deployment|StatefulSet|DaemonSet|Job|CronJob)\//.test(workload);
  if (!isStanding || !(of ?? isExpected)) return null;
  const add = (
    <Button look="quiet" icon={Plus} refusal={refusal} className="-mr-2" onClick={() => open({ workload })}>
      Set a variable…
    </Button>
  );
  return (
    <Section title="Variables" aside={add}>
      <Loaded query={query} doing="Reading its variables…">
        {({ overrides }) => of && <Rows of={of} overrides={overrides} refusal={refusal} />}
      </Loaded>
    </Section>
  );
}
