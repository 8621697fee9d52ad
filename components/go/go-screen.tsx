"use client";
import { useMutation } from "@tanstack/react-query";
import { ArrowUpRight, CircleX, Moon, Rocket, Sunrise, Unlink } from "lucide-react";
import Link from "next/link";
import { useEffect, useRef, type ComponentProps, type ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { environmentAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { useFullTitle } from "@/components/environment/environment-name";
import { Gone } from "@/components/environment/gone";
import { useEnvironment } from "@/components/environment/use-environment";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Callout } from "@/components/ui/callout";
import { Empty } from "@/components/ui/empty";
import { PageTitle } from "@/components/ui/page-title";
import { Prose } from "@/components/ui/prose";
import { useHydrated } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { destinationOf, isReachable } from "@/lib/model/go";
import { isWriting } from "@/lib/model/writing";
import { enter } from "./enter";
import { WorkloadProgress } from "./progress";

interface Props {
  first: EnvironmentDetail;
  /** The path and query that were opened. */
  link: string;
  /** The server has renewed and woken it already. */
  entered: boolean;
}

/** A page that the browser fetched ahead of time stays hidden until somebody goes to it. */
function onceVisible(act: () => void): () => void {
  const check = (): void => {
    if (document.hidden) return;
    document.removeEventListener("visibilitychange", check);
    act();
  };
  document.addEventListener("visibilitychange", check);
  check();
  return () => document.removeEventListener("visibilitychange", check);
}

function stageOf(
  environment: EnvironmentDetail,
  title: string,
  destination: string | undefined,
  wake: ReactNode,
): ComponentProps<typeof Empty> {
  const { status, cause, owner, workloads, operations } = environment;
  const name = qualifiedName(environment);
  const details = (label: string, primary?: boolean): ReactNode => (
    <Link href={environmentAddress(name)} className={buttonStyle(primary ? "primary" : "normal")}>
      {label}
    </Link>
  );
  const open = (label: string): ReactNode =>
    destination && (
      <a href={destination} rel="noreferrer" className={buttonStyle()}>
        {label} <ArrowUpRight />
      </a>
    );

  if (status === "failed") {
    return {
      icon: CircleX,
      title: `${title} did not start`,
      actions: (
        <>
          {open("Open it anyway")}
          {details("See what is wrong", true)}
        </>
      ),
      children: (
        <>
          <p>It belongs to {owner}. If it gets going, this page takes you there.</p>
          {cause && (
            <Callout tone="bad" role="alert">
              <Prose>{cause}</Prose>
            </Callout>
          )}
        </>
      ),
    };
  }
  if (status === "sleeping") {
    const children = <p>Its data is kept. Waking starts everything that was running.</p>;
    return {
      icon: Moon,
      title: `${title} is asleep`,
      actions: (
        <>
          {details("Details")}
          {wake}
        </>
      ),
      children,
    };
  }
  if (!destination) {
    const children = <p>There is nothing to open in a browser. Ask {owner} how to reach it.</p>;
    return { icon: Unlink, title: `${title} has no address`, actions: details("Details", true), children };
  }
  if (status === "ready") return { icon: Rocket, title: `Opening ${title}`, actions: open("Open") };
  const waking = operations[0]?.type === "wake";
  return {
    icon: waking ? Sunrise : Rocket,
    title: waking ? `Waking ${title}` : `${title} is being deployed`,
    actions: (
      <>
        {details("Details")}
        {!waking && open("Open it now")}
      </>
    ),
    children: (
      <>
        <p>This page takes you there when it is ready.</p>
        {/* Until the writes have ended, what reads as running is what ran before them. */}
        <WorkloadProgress workloads={operations.some(isWriting) ? [] : workloads} />
      </>
    ),
  };
}

export function GoScreen({ first, link, entered }: Props): ReactNode {
  const environment = useEnvironment(first);
  const { status, url, links } = environment;
  const name = qualifiedName(environment);
  const title = useFullTitle()(environment);
  const offline = useOffline(environment);
  const fragment = useHydrated() ? location.hash : "";
  const denial = useDenial("wake", environment);
  const gone = status === "deleting" || status === "deleted";
  const { mutate, isPending, isIdle, error } = useMutation({ mutationFn: () => enter(offshoot, name) });

  const asked = useRef(entered || gone || denial !== undefined);
  useEffect(
    () =>
      onceVisible(() => {
        if (!asked.current) mutate();
        asked.current = true;
      }),
    [mutate],
  );

  const arrived = isReachable(environment, link) && (entered || denial !== undefined || !isIdle) && !isPending;
  useEffect(() => {
    const destination = arrived && destinationOf({ url, links }, link + location.hash);
    if (destination) location.replace(destination);
  }, [arrived, url, links, link]);

  const wake = (
    <Button look="primary" icon={Sunrise} busy={isPending} refusal={denial ?? offline} onClick={() => mutate()}>
      Wake and open
    </Button>
  );
  return (
    <>
      <PageTitle title={title} status={status} />
      {gone ? (
        <Gone environment={environment} />
      ) : (
        <Empty whole {...stageOf(environment, title, destinationOf(environment, link + fragment), wake)} />
      )}
      <div className="mx-auto max-w-lg space-y-3 px-4">
        {error && !gone && <ErrorNotice error={error} retry={() => mutate()} />}
        {denial && status === "sleeping" && <Callout tone="warn">{denial}</Callout>}
        {offline && (
          <Callout tone="warn" role="status">
            {environment.cluster ? "Its cluster cannot be reached" : "The connection is lost"}. This page carries on
            when it is back.
          </Callout>
        )}
      </div>
    </>
  );
}
