"use client";
import { useMutation, useQuery } from "@tanstack/react-query";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { needsPreview } from "@/components/actions/use-redeploy";
import { environmentAddress, previewAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { carryParameters } from "@/components/preview/request";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import type { ProjectInfo } from "@/lib/model/project";
import { BranchSummary } from "./branch-summary";
import { NotifyChoice, notifyWhenEnded } from "./notifications";
import { ParameterField, secretNames } from "./parameter-fields";

const footer = "flex flex-wrap items-center justify-between gap-3 rounded-b-lg border-t bg-canvas px-4 py-3";

function Form({ project, branch }: { project: ProjectInfo; branch: string }): ReactNode {
  const router = useRouter();
  const offline = useOffline();
  const [notify, setNotify] = useState(false);
  const [values, setValues] = useState<Record<string, string>>(() =>
    // An unticked box is an answer.
    Object.fromEntries(
      project.parameters
        .filter((each) => each.type === "boolean" && each.required)
        .map((each) => [each.name, each.default ?? "false"]),
    ),
  );
  const firstMissing = project.parameters.find((each) => each.required && each.type !== "boolean" && !each.default);

  const preview = (): void =>
    router.push(
      previewAddress(undefined, {
        project: project.name,
        branch,
        ...carryParameters(values, secretNames(project.parameters)),
      }),
    );
  const launch = useMutation({
    mutationFn: () =>
      offshoot.start({ type: "deploy", request: { project: project.name, branch, parameters: values } }),
    onSuccess: ({ environment }) => {
      if (notify) notifyWhenEnded(environment);
      router.push(environmentAddress(environment));
    },
    onError: (error) => needsPreview(error) && preview(),
  });

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        launch.mutate();
      }}
    >
      <div className="space-y-4 border-t p-4 empty:hidden">
        {project.parameters.map((parameter) => (
          <ParameterField
            key={parameter.name}
            parameter={parameter}
            value={values[parameter.name] ?? (parameter.type === "secret" ? "" : (parameter.default ?? ""))}
            stored={parameter.type === "secret" && parameter.default !== undefined}
            autoFocus={parameter === firstMissing}
            onChange={(value) => setValues({ ...values, [parameter.name]: value })}
          />
        ))}
        {launch.error && !needsPreview(launch.error) && <ErrorNotice error={launch.error} />}
      </div>
      <div className={footer}>
        <NotifyChoice checked={notify} onChange={setNotify} />
        <div className="ml-auto flex gap-2">
          <Button refusal={offline} onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && preview()}>
            Preview
          </Button>
          <Button
            type="submit"
            look="primary"
            autoFocus={!firstMissing}
            busy={launch.isPending || launch.isSuccess}
            refusal={offline}
          >
            Launch
          </Button>
        </div>
      </div>
    </form>
  );
}

function AlreadyLaunched({ environment }: { environment: string }): ReactNode {
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => link.current?.focus(), []);
  return (
    <div className={footer}>
      <p>This branch already has an environment.</p>
      <Link ref={link} href={environmentAddress(environment)} className={buttonStyle("primary")}>
        Open its environment
      </Link>
    </div>
  );
}

export function LaunchForm({
  project,
  branch,
  onChange,
}: {
  project: ProjectInfo;
  branch: string;
  onChange: () => void;
}): ReactNode {
  const query = useQuery({
    ...queries.branches(offshoot, project.name, branch),
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const found = query.data?.items.find(({ name }) => name === branch);
  return (
    <div className="card">
      <div className="flex items-center gap-2.5 px-4 py-3">
        <BranchSummary branch={found ?? { name: branch, commit: "" }} />
        <Button onClick={onChange}>Change</Button>
      </div>
      <Loaded query={query} doing="Looking up the branch…">
        {() =>
          found?.environment ? (
            <AlreadyLaunched environment={found.environment} />
          ) : (
            <>
              {!found && (
                <p role="status" className="border-t bg-warn-soft px-4 py-2.5">
                  {project.name} had no branch of this name a moment ago. Unless it has just been pushed, choose
                  another.
                </p>
              )}
              <Form project={project} branch={branch} />
            </>
          )
        }
      </Loaded>
    </div>
  );
}
