"use client";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import type { ButtonLook } from "@/components/ui/button-style";
import type { Environment } from "@/lib/model/environment";
import { useQuickAction } from "./quick-action";
import { useDeployRefusal } from "./use-redeploy";

export function RedeployButton({
  environment,
  look,
  className,
}: {
  environment: Environment;
  look: ButtonLook;
  className?: string;
}): ReactNode {
  const { run, busy } = useQuickAction();
  const refusal = useDeployRefusal(environment);
  return (
    <Button
      look={look}
      icon={RotateCw}
      busy={busy}
      refusal={refusal}
      className={className}
      onClick={() => run({ type: "redeploy", environment })}
    >
      Redeploy
    </Button>
  );
}
