"use client";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import type { ButtonLook } from "@/components/ui/button-style";
import type { Environment } from "@/lib/model/environment";
import { useDeployRefusal, useRedeploy } from "./use-redeploy";

export function RedeployButton({
  environment,
  look,
  className,
}: {
  environment: Environment;
  look: ButtonLook;
  className?: string;
}): ReactNode {
  const { redeploy, busy } = useRedeploy();
  const refusal = useDeployRefusal(environment);
  return (
    <Button
      look={look}
      icon={RotateCw}
      busy={busy}
      refusal={refusal}
      className={className}
      onClick={() => redeploy(environment)}
    >
      Redeploy
    </Button>
  );
}
