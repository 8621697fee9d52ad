"use client";
import { Moon, SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { Denied } from "@/components/access/denied";
import { useDenial } from "@/components/access/use-rights";
import { useOverview } from "@/components/data/live";
import { Empty } from "@/components/ui/empty";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { Shells } from "./shells";

export function useIsSwitchedOff(key: "exec" | "portForward", { project }: EnvironmentDetail): boolean {
  return useOverview().projects.find(({ name }) => name === project)?.[key] === false;
}

function whyNoShell(isOff: boolean, simulated: boolean, { status }: EnvironmentDetail): ReactNode {
  if (isOff) {
    return (
      <Empty icon={SquareTerminal} title="Shells are switched off">
        <p>An admin has switched them off for this project.</p>
      </Empty>
    );
  }
  if (simulated) {
    return (
      <Empty icon={SquareTerminal} title="The demo's pods are simulated">
        <p>No program runs in them, so there is no shell to open. On a real cluster, each container has one here.</p>
      </Empty>
    );
  }
  return (
    status === "sleeping" && (
      <Empty icon={Moon} title="It is asleep">
        <p>No container runs while it sleeps. Wake it to open a shell.</p>
      </Empty>
    )
  );
}

export function TerminalTab({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const denial = useDenial("exec", environment);
  const absence = whyNoShell(useIsSwitchedOff("exec", environment), useOverview().simulated, environment);
  if (denial) return <Denied title="Shells are closed to you" reason={denial} />;
  return <div className="card">{absence || <Shells environment={environment} />}</div>;
}
