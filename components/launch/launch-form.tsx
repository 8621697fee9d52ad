"use client";
import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useState, type ReactNode } from "react";
import { needsPreview } from "@/components/actions/use-redeploy";
import { environmentAddress, previewAddress, type LaunchSearch } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { Approval, unapproved } from "@/components/forge/approval";
import { RequestLink } from "@/components/forge/request-link";
import { carryParameters, readPairs } from "@/components/preview/request";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { useHydrated } from "@/components/ui/time";
import { toOffshootError } from "@/lib/model/error";
import { forkNumber } from "@/lib/model/forge";
import type { Branch, ParameterInfo, ProjectInfo } from "@/lib/model/project";
import type { DeployRequest } from "@/lib/model/request";
import { LifetimeField, offeredLifetimes } from "./lifetime-field";
import { NameField, refuseIfTaken } from "./name-field";
import { NotifyChoice, notifyWhenEnded } from "./notifications";
import { ParameterField, secretNames } from "./parameter-fields";
import { useRefusedValues } from "./use-refused-values";

export const footer = "flex flex-wrap items-center justify-between gap-3 rounded-b-lg border-t bg-canvas px-4 py-3";

/** How long a launch waits for the image of a commit that is still being built. */
const BUILD_TIMEOUT = "1h";

/** An address may be older than the project's parameters, and never gives a secret one. */
function firstValues(parameters: ParameterInfo[], set: string[]): Record<string, string> {
  const given = new Map(Object.entries(readPairs(set)));
  return Object.fromEntries(
    parameters.flatMap(({ name, type, options, required, default: fallback }) => {
      const value = given.get(name);
      const fits = value !== undefined && type !== "secret" && (type !== "choice" || options?.includes(value));
      if (fits) return [[name, value]];
      // An unticked box is an answer.
      return type === "boolean" && required ? [[name, fallback ?? "false"]] : [];
    }),
  );
}

interface Props {
  project: ProjectInfo;
  branch: Branch;
  /** The form's first values, from the URL. */
  given: LaunchSearch;
}

export function LaunchForm({ project, branch, given }: Props): ReactNode {
  const router = useRouter();
  const offline = useOffline();
  const unable = useHydrated() ? offline : "The page is still loading.";
  const [notify, setNotify] = useState(false);
  const [name, setName] = useState(given.name ?? undefined);
  const [ttl, setTtl] = useState(offeredLifetimes.find((each) => each === given.ttl));
  const [approved, setApproved] = useState<string>();
  const [values, setValues] = useState(() => firstValues(project.parameters, given.set));
  const fork = forkNumber(branch.name) !== undefined && branch.commit !== "";
  // A fork may be given no secret, so none is demanded for it.
  const parameters = project.parameters.map((each) =>
    fork && each.type === "secret" ? { ...each, required: false } : each,
  );
  const firstMissing = parameters.find((each) => each.required && each.type !== "boolean" && !each.default);
  const target = { name, project: project.name, branch: branch.name, ttl, ...(fork && { commit: branch.commit }) };
  const request: DeployRequest = {
    ...target,
    parameters: values,
    options: { approve: approved, ...(branch.pipeline?.state === "building" && { waitForImage: BUILD_TIMEOUT }) },
  };

  const refused = useRefusedValues(values);
  const preview = (): void =>
    router.push(previewAddress(undefined, { ...target, ...carryParameters(values, secretNames(parameters)) }));
  const go = useMutation({
    async mutationFn(to: "preview" | "launch"): Promise<void> {
      if (name !== undefined) await refuseIfTaken(name);
      if (to === "preview") return (await refused.check(request)) ? go.reset() : preview();
      const { environment } = await offshoot.start({ type: "deploy", request });
      if (notify) notifyWhenEnded(environment);
      router.push(environmentAddress(environment));
    },
    onError: (error) => needsPreview(error) && !refused.note(toOffshootError(error).problems) && preview(),
  });
  const busy = go.isPending || go.isSuccess ? go.variables : undefined;

  return (
    // This method sends nothing. Another would load the page again, without its branch, if it came before the scripts.
    <form
      method="dialog"
      onSubmit={(event) => {
        event.preventDefault();
        go.mutate("launch");
      }}
    >
      <div className="space-y-4 border-t p-4 empty:hidden">
        {name !== undefined && <NameField value={name} onChange={setName} />}
        {parameters.map((parameter) => (
          <ParameterField
            key={parameter.name}
            parameter={parameter}
            value={values[parameter.name] ?? (parameter.type === "secret" ? "" : (parameter.default ?? ""))}
            stored={parameter.type === "secret" && parameter.default !== undefined}
            autoFocus={name === undefined && parameter === firstMissing}
            problem={refused.of(parameter.name)}
            onChange={(value) => setValues({ ...values, [parameter.name]: value })}
          />
        ))}
        <LifetimeField value={ttl} projects={project.ttl} onChange={setTtl} />
        {fork && (
          <Callout tone="warn">
            <p className="font-medium">This code comes from a fork, so a maintainer approves each commit.</p>
            {branch.request && <RequestLink request={branch.request} titled className="link w-fit max-w-full" />}
            <Approval
              commit={branch.commit}
              checked={approved === branch.commit}
              onChange={(yes) => setApproved(yes ? branch.commit : undefined)}
            />
          </Callout>
        )}
        {go.error && !needsPreview(go.error) && <ErrorNotice error={go.error} />}
      </div>
      <div className={footer}>
        <NotifyChoice checked={notify} onChange={setNotify} />
        <div className="ml-auto flex gap-2">
          <Button
            busy={busy === "preview"}
            refusal={unable}
            onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && go.mutate("preview")}
          >
            Preview
          </Button>
          <Button
            type="submit"
            look="primary"
            autoFocus={!firstMissing && name === undefined && !fork}
            busy={busy === "launch"}
            refusal={unable ?? (fork && approved !== branch.commit ? unapproved : undefined)}
          >
            Launch
          </Button>
        </div>
      </div>
    </form>
  );
}
