"use client";
import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { useOverview } from "@/components/data/live";
import { Button } from "@/components/ui/button";
import { copyText } from "@/components/ui/copy";
import { uniqueName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { ObjectRef } from "@/lib/model/plan";
import { useIsSwitchedOff } from "./terminal-tab";

/** Only root may listen below 1024. */
const pairOf = (port: number): string => (port < 1024 ? `${18_000 + port}:${port}` : `${port}`);

interface Props {
  environment: EnvironmentDetail;
  target: ObjectRef;
  ports: number[];
}

export function PortForwardCommand({ environment, target, ports }: Props): ReactNode {
  const denial = useDenial("portForward", environment);
  const { simulated } = useOverview();
  if (useIsSwitchedOff("portForward", environment) || !environment.managed) return null;
  const pairs = ports.slice(0, 20).map(pairOf).join(" ") || "PORT";
  const command = `offshoot port-forward ${uniqueName(environment)} ${target.kind.toLowerCase()}/${target.name} ${pairs}`;
  return (
    <div className="flex items-center gap-2 border-b py-1.5 pr-2 pl-4">
      <code className="min-w-0 flex-1 text-xs text-muted wrap-anywhere">{command}</code>
      <Button
        look="quiet"
        icon={Copy}
        aria-label="Copy the port-forward command"
        title="Copy the command"
        refusal={denial ?? (simulated ? "The demo's pods are simulated, and have no open port." : undefined)}
        onClick={() => void copyText(command, "the command")}
      />
    </div>
  );
}
