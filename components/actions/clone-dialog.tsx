"use client";
import { keepPreviousData, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import clsx from "clsx";
import { useRouter } from "next/navigation";
import { useId, useState, type ReactNode } from "react";
import { environmentAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { useSettled } from "@/components/data/use-settled";
import { useFullTitle } from "@/components/environment/environment-name";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { ProblemList } from "@/components/problems/problem-card";
import { Callout } from "@/components/ui/callout";
import { Checkbox } from "@/components/ui/checkbox";
import { Input } from "@/components/ui/field";
import { FormDialog } from "@/components/ui/form-dialog";
import { useNow } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { forkNumber } from "@/lib/model/forge";
import { standingHold } from "@/lib/model/held";
import type { Plan } from "@/lib/model/plan";
import { WithEnvironment } from "./action-dialog";
import { HoldNotice } from "./notices";
import { useDeployRefusal } from "./use-redeploy";

const TYPING_MS = 400;
const plainText = { autoComplete: "off", autoCapitalize: "off", spellCheck: false };

function BranchField({
  project,
  value,
  onChange,
}: {
  project: string;
  value: string;
  onChange: (value: string) => void;
}): ReactNode {
  const list = useId();
  const { data } = useQuery(queries.branches(offshoot, project, useSettled(value)));
  return (
    <label className="space-y-1.5">
      <span className="block font-medium">
        Then deploy a branch <span className="font-normal text-muted">(optional)</span>
      </span>
      <Input
        {...plainText}
        list={list}
        placeholder="Keep the same commit"
        value={value}
        onChange={({ target }) => onChange(target.value.trim())}
      />
      <datalist id={list}>
        {data?.items
          .filter(({ name }) => !forkNumber(name))
          .map(({ name }) => (
            <option key={name} value={name} />
          ))}
      </datalist>
    </label>
  );
}

function Consequences({ plan: { summary, blockers, warnings } }: { plan: Plan }): ReactNode {
  // The hold is shown above, with the way round it.
  const others = blockers.filter(({ code }) => code !== "source-held");
  if (others.length > 0) return <ProblemList label="Blockers" tone="bad" problems={others} />;
  return (
    <>
      <ul aria-label="Consequences" className="list-disc space-y-1 pl-5 wrap-anywhere marker:text-muted">
        {summary.map((sentence, index) => (
          <li key={index}>{sentence}</li>
        ))}
      </ul>
      <ProblemList label="Warnings" tone="warn" problems={warnings} />
    </>
  );
}

function CloneDialog({ environment, onClose }: { environment: EnvironmentDetail; onClose: () => void }): ReactNode {
  const [router, client] = [useRouter(), useQueryClient()];
  const title = useFullTitle()(environment);
  const [offline, denial] = [useOffline(environment), useDeployRefusal(environment, "clone")];
  const [typed, setTyped] = useState({ name: `${environment.name.slice(0, 27).replace(/-$/, "")}-copy`, branch: "" });
  const [ignoreHold, setIgnoreHold] = useState(false);
  const settled = useSettled(typed, TYPING_MS);
  const request = {
    name: settled.name,
    cloneFrom: qualifiedName(environment),
    branch: settled.branch || undefined,
    options: { ignoreHold },
  };
  const queryKey = ["clone", request];
  const query = useQuery({
    queryKey,
    queryFn: ({ signal }) => offshoot.plan(request, signal),
    enabled: settled.name !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
    staleTime: Infinity,
  });
  const clone = useMutation({
    mutationFn: ({ digest }: Plan) => offshoot.start({ type: "deploy", request: { ...request, digest } }),
    onSuccess: ({ environment: name }) => router.push(environmentAddress(qualifiedName({ ...environment, name }))),
    onError(error) {
      const { plan: newer } = toOffshootError(error);
      if (!newer) return;
      client.setQueryData(queryKey, newer);
      void client.invalidateQueries({ queryKey: ["seen", qualifiedName(environment)] });
    },
  });
  const plan = typed === settled && !query.isPlaceholderData ? query.data : undefined;
  const isHeld = ignoreHold || query.data?.blockers.some(({ code }) => code === "source-held");
  const hold = standingHold(environment, useNow());
  const unclear = !plan
    ? "What it would do is not known yet."
    : plan.blockers.length > 0
      ? "Something blocks it. See above."
      : undefined;

  return (
    <FormDialog
      title={`Clone ${title}`}
      verb="Clone"
      busy={clone.isPending || clone.isSuccess}
      refusal={denial ?? offline ?? unclear}
      onSubmit={() => plan && !unclear && clone.mutate(plan)}
      onClose={onClose}
    >
      <div className="grid gap-3 sm:grid-cols-2">
        <label className="space-y-1.5">
          <span className="block font-medium">Name of the clone</span>
          <Input
            {...plainText}
            autoFocus
            required
            maxLength={63}
            value={typed.name}
            onChange={({ target }) => setTyped({ ...typed, name: target.value.toLowerCase().replace(/[\s_/.]/g, "-") })}
          />
        </label>
        {environment.project && environment.branch && (
          <BranchField
            project={environment.project}
            value={typed.branch}
            onChange={(branch) => setTyped({ ...typed, branch })}
          />
        )}
      </div>
      {isHeld && (
        <>
          <HoldNotice environment={environment}>The copy interrupts it, so ask them first.</HoldNotice>
          <label className="flex items-start gap-1.5 font-medium wrap-anywhere">
            <Checkbox checked={ignoreHold} onChange={({ target }) => setIgnoreHold(target.checked)} />
            <span className="pt-0.5">Stop it for the copy, although {hold?.by ?? "somebody"} holds it</span>
          </label>
        </>
      )}
      {clone.error &&
        (toOffshootError(clone.error).plan ? (
          <Callout tone="busy" role="alert">
            <p>Something changed while you were looking, so nothing was done. This is how it stands now.</p>
          </Callout>
        ) : (
          <ErrorNotice error={clone.error} />
        ))}
      <div
        aria-busy={!plan && !query.error}
        className={clsx("min-h-32 space-y-3", !plan && query.data && "text-muted")}
      >
        {settled.name === "" ? (
          <p className="text-muted">Give the clone a name, to see what would be copied.</p>
        ) : (
          <Loaded query={query} doing="Finding what would be copied…">
            {(shown) => <Consequences plan={shown} />}
          </Loaded>
        )}
      </div>
    </FormDialog>
  );
}

export function CloneHost(): ReactNode {
  const [name, setName] = useDialogTarget("clone");
  const onClose = (): void => setName(null);
  return (
    name && (
      <WithEnvironment key={name} name={name} onClose={onClose}>
        {(environment) => <CloneDialog environment={environment} onClose={onClose} />}
      </WithEnvironment>
    )
  );
}
