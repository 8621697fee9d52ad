"use client";
import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { CircleCheck, CircleMinus, CircleX, RefreshCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Denied } from "@/components/access/denied";
import { useDenial } from "@/components/access/use-rights";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { ProblemList } from "@/components/problems/problem-card";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/prose";
import { Section } from "@/components/ui/section";
import { RelativeTime } from "@/components/ui/time";
import { checkSections, tally, type Check } from "@/lib/model/setup";

const looks = {
  passed: { icon: CircleCheck, colour: "text-good", word: "Passed" },
  warning: { icon: TriangleAlert, colour: "text-warn", word: "Warning" },
  failed: { icon: CircleX, colour: "text-bad", word: "Failed" },
  skipped: { icon: CircleMinus, colour: "text-muted", word: "Skipped" },
};

function CheckRow({ check: { title, outcome, detail, problems } }: { check: Check }): ReactNode {
  const { icon: Icon, colour, word } = looks[outcome];
  return (
    <li className="grid items-start gap-x-5 gap-y-1 px-4 py-2.5 md:grid-cols-[15rem_minmax(0,1fr)]">
      <p className="flex gap-2 font-medium wrap-anywhere">
        <Icon className={clsx("mt-[3px]", colour)} />
        <span>
          <span className="sr-only">{word}: </span>
          {title}
        </span>
      </p>
      {problems.length > 0 ? (
        <ProblemList label={`Problems of ${title}`} problems={problems} tone={outcome === "failed" ? "bad" : "warn"} />
      ) : (
        <p className="text-muted wrap-anywhere max-md:pl-5.5">
          <Prose>{detail}</Prose>
        </p>
      )}
    </li>
  );
}

function Checks(): ReactNode {
  const query = useQuery(queries.checks(offshoot));
  return (
    <Loaded query={query} doing="Checking the cluster, the remotes and the programs…">
      {(checks) => (
        <>
          <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
            <p role="status" className="text-muted">
              <strong className="font-medium text-ink">{tally(checks)}.</strong> Checked{" "}
              <RelativeTime time={checks.checkedAt} /> with the server’s own account.
            </p>
            <Button icon={RefreshCw} busy={query.isFetching} onClick={() => void query.refetch()}>
              Check again
            </Button>
          </div>
          {query.error && <ErrorNotice error={query.error} retry={query.refetch} />}
          {checkSections(checks).map(([heading, items]) => (
            <Section key={heading} title={heading}>
              <ul className="divide-y">
                {items.map((check) => (
                  <CheckRow key={check.title} check={check} />
                ))}
              </ul>
            </Section>
          ))}
        </>
      )}
    </Loaded>
  );
}

export function ChecksSection(): ReactNode {
  const denial = useDenial("administer");
  return denial ? <Denied title="The checks are closed to you" reason={denial} /> : <Checks />;
}
