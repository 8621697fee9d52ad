"use client";
import { useQuery } from "@tanstack/react-query";
import { GitCompareArrows, Undo2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { CommitRanges } from "@/components/commits/commit-ranges";
import { previewAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { usePageSearch } from "@/components/environment/use-page-search";
import { Loaded } from "@/components/problems/loaded";
import { Button } from "@/components/ui/button";
import { OutcomeTag } from "@/components/ui/outcome";
import { Section } from "@/components/ui/section";
import { RelativeTime } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import { leadingComponent, shownComponents } from "@/lib/model/component-words";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { RevisionSummary } from "@/lib/model/history";
import { limits } from "@/lib/model/limits";
import { shortCommit } from "@/lib/model/text";
import { Compare } from "./compare";

function Revision({
  environment,
  item,
  earlier,
}: {
  environment: EnvironmentDetail;
  item: RevisionSummary;
  earlier: RevisionSummary | undefined;
}): ReactNode {
  const { revision, author, createdAt, parameters, outcome, rollbackOf, current } = item;
  const component = leadingComponent(item, earlier);
  const { commit, commitMessage } = component ?? item;
  const name = qualifiedName(environment);
  const router = useRouter();
  const refusal = useDeployRefusal(environment, "rollback");
  const { change } = usePageSearch();
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-1 py-2.5 pr-2.5 pl-4">
      <div className="min-w-0 flex-1 basis-72">
        <p className="flex flex-wrap items-center gap-x-2">
          <span className="font-medium">Revision {revision}</span> <OutcomeTag outcome={outcome} />{" "}
          {component && <span className="text-muted">{component.name}</span>}{" "}
          {commit && <code className="text-xs">{shortCommit(commit)}</code>}{" "}
          <span className="max-w-full truncate">{commitMessage}</span>
        </p>
        <p className="mt-0.5 text-xs leading-5 text-muted wrap-anywhere">
          {author} · <RelativeTime time={createdAt} />
          {rollbackOf !== undefined && ` · Went back to revision ${rollbackOf}`}
          {Object.entries(parameters).map(([key, value]) => ` · ${key}=${value}`)}
        </p>
        {component && (
          <p className="flex flex-wrap gap-x-3 text-xs leading-5 text-muted wrap-anywhere">
            {shownComponents(item).map((each) => (
              <span key={each.name}>
                {each.name}: {each.branch} <code>{shortCommit(each.commit)}</code>{" "}
              </span>
            ))}
          </p>
        )}
      </div>
      <div className="flex items-center gap-1 max-sm:-ml-1.5">
        {earlier !== undefined && (
          <Button
            look="quiet"
            icon={GitCompareArrows}
            aria-label={`What changed in revision ${revision}`}
            onClick={() => {
              void change({ from: `${name}@${earlier.revision}`, to: `${name}@${revision}` });
              document.getElementById("compare")?.scrollIntoView({ block: "nearest" });
            }}
          >
            What changed
          </Button>
        )}
        {current ? (
          <span className="w-24 px-1.5 font-medium sm:text-center">Current</span>
        ) : (
          <Button
            look="quiet"
            icon={Undo2}
            aria-label={`Roll back to revision ${revision}`}
            refusal={refusal}
            className="w-24"
            onClick={() => router.push(previewAddress(name, { revision }))}
          >
            Roll back
          </Button>
        )}
      </div>
      {item.commits && (
        <div className="w-full">
          <CommitRanges ranges={item.commits} folded={!current} />
        </div>
      )}
    </li>
  );
}

export function HistoryTab({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const query = useQuery(queries.history(offshoot, qualifiedName(environment)));
  return (
    <>
      <Section title="Revisions" aside={`The last ${limits.revisions} are kept`}>
        <Loaded query={query} doing="Reading the history…">
          {({ items }) =>
            items.length === 0 ? (
              <p className="p-4 text-muted">No revision has been stored yet.</p>
            ) : (
              <ol className="divide-y">
                {items.map((item, index) => (
                  <Revision key={item.revision} environment={environment} item={item} earlier={items[index + 1]} />
                ))}
              </ol>
            )
          }
        </Loaded>
      </Section>
      {query.data && query.data.items.length > 0 && (
        <Compare name={qualifiedName(environment)} revisions={query.data.items} />
      )}
    </>
  );
}
