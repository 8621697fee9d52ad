"use client";
import { useMutation, useQuery, useQueryClient, type QueryClient } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import type { ListPages } from "@/components/data/list-cache";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useFullTitle } from "@/components/environment/environment-name";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { ProblemList } from "@/components/problems/problem-card";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { bringIntoView } from "@/components/ui/bring-into-view";
import { Checkbox } from "@/components/ui/checkbox";
import { Dialog } from "@/components/ui/dialog";
import { qualifiedName, splitQualifiedName } from "@/lib/model/cluster-names";
import { conflictOf } from "@/lib/model/conflict";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { originOf, type Named } from "@/lib/model/names";
import { awaitsConsent, keptObjectsOf, type Plan } from "@/lib/model/plan";
import type { Preconditions } from "@/lib/model/preconditions";
import { enumerate } from "@/lib/model/text";
import { GoneDialog } from "./gone-dialog";
import { ConflictNotice, HoldNotice } from "./notices";
import { asSeen } from "./preconditions";

interface Props {
  name: string;
  verb: string;
  plan: (signal: AbortSignal) => Promise<Plan>;
  /** Starts exactly the plan that has this digest, on the environment as it was seen. */
  start: (request: { digest: string; preconditions?: Preconditions }, title: string) => Promise<unknown>;
  /** It is a teardown, whose plan warns of a hold or a pin by itself, and which may be asked for again. */
  removes?: boolean;
  onClose: () => void;
  height: string;
  /** Stays in view beside the buttons, however long the plan is. */
  field?: ReactNode;
  children: (plan: Plan) => ReactNode;
}

/** One without a record is not read, since its digest covers all of it. One that is gone has no plan. */
interface Seen {
  environment?: EnvironmentDetail;
  plan?: Plan;
}

/** The page behind the dialog mostly knows the branch. Taking it from the plan would change the title under its reader. */
function knownEnvironment(client: QueryClient, name: string): Named {
  const rows = client
    .getQueriesData<ListPages>({ queryKey: ["list"] })
    .flatMap(([, list]) => list?.pages.flatMap((page) => page.items) ?? []);
  const known =
    client.getQueryData(queries.detail(offshoot, name).queryKey) ?? rows.find((row) => qualifiedName(row) === name);
  return known ?? { ...splitQualifiedName(name), branch: null };
}

function refusalOf(plan: Plan | undefined): string | undefined {
  if (!plan) return "What would go is not known yet.";
  if (plan.blockers.length > 0) return "Something blocks it. See above.";
  return plan.changes.some(awaitsConsent) ? "Another change needs consent first. See Preview changes." : undefined;
}

/** Shows what a plan would delete, and carries out that plan and no other. */
export function ConfirmPlan(props: Props): ReactNode {
  const { name, verb, plan: load, start, removes, onClose, height, field, children } = props;
  const client = useQueryClient();
  const offline = useOffline(splitQualifiedName(name));
  const [consentedTo, setConsentedTo] = useState<string>();
  const queryKey = ["confirm", verb, name];
  const query = useQuery({
    queryKey,
    async queryFn({ signal }): Promise<Seen> {
      const environment =
        originOf(splitQualifiedName(name).name) === "managed" ? await offshoot.status(name) : undefined;
      const isGone = environment?.status === "deleted" || (environment?.status === "deleting" && !removes);
      return { environment, plan: isGone ? undefined : await load(signal) };
    },
    gcTime: 0,
    staleTime: Infinity,
  });
  const { environment, plan } = query.data ?? {};
  const preconditions = environment && {
    ...asSeen(environment),
    ...(removes && { pin: environment.pin?.since ?? null }),
  };
  const kept = plan ? keptObjectsOf(plan).flatMap(({ object }) => object ?? []) : [];
  const unconsented = kept.length > 0 && consentedTo !== plan?.digest ? "Tick the box above to consent." : undefined;
  const fullTitle = useFullTitle();
  const [title] = useState(() => fullTitle(knownEnvironment(client, name)));
  const confirm = useMutation({
    mutationFn: ({ digest }: Plan) => start({ digest, preconditions }, title),
    onSuccess: onClose,
    async onError(error) {
      const { plan: newer } = toOffshootError(error);
      if (newer) client.setQueryData<Seen>(queryKey, { environment, plan: newer });
      else if (conflictOf(error)) await query.refetch();
    },
  });
  const conflict = conflictOf(confirm.error);
  if (conflictOf(query.error) === "gone") return <GoneDialog name={name} environment={undefined} onClose={onClose} />;
  if (environment && !plan) return <GoneDialog name={name} environment={environment} onClose={onClose} />;

  return (
    <Dialog
      title={`${verb} ${title}?`}
      onClose={onClose}
      height={!removes && environment?.hold ? undefined : height}
      footer={
        <form
          className="contents"
          onSubmit={(event) => {
            event.preventDefault();
            if (plan && !unconsented) confirm.mutate(plan);
          }}
        >
          {field}
          <Button onClick={onClose}>Cancel</Button>
          <Button
            type="submit"
            look="danger"
            busy={confirm.isPending}
            refusal={refusalOf(plan) ?? unconsented ?? offline}
          >
            {verb}
          </Button>
        </form>
      }
    >
      {confirm.error && (
        <div ref={bringIntoView}>
          {conflict && environment ? (
            <ConflictNotice conflict={conflict} environment={environment}>
              This is what would go now.
            </ConflictNotice>
          ) : toOffshootError(confirm.error).code === "stale-plan" ? (
            <Callout tone="busy" role="alert">
              <p>The environment changed while you were looking, so nothing was deleted. This is what would go now.</p>
            </Callout>
          ) : (
            <ErrorNotice error={confirm.error} />
          )}
        </div>
      )}
      {environment && !removes && <HoldNotice environment={environment} />}
      <ProblemList label="Blockers" tone="bad" problems={plan?.blockers ?? []} />
      {kept.length > 0 && (
        <label className="flex items-start gap-1.5 font-medium wrap-anywhere">
          <Checkbox
            checked={!unconsented}
            onChange={({ target }) => setConsentedTo(target.checked ? plan?.digest : undefined)}
          />
          <span className="pt-0.5">Also delete {enumerate(kept)}, which somebody marked to be kept</span>
        </label>
      )}
      <Loaded query={query} doing="Finding what would go…">
        {() => plan && children(plan)}
      </Loaded>
    </Dialog>
  );
}
