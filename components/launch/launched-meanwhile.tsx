import type { ReactNode } from "react";
import { Callout } from "@/components/ui/callout";

/** Says that a launch was refused, because its environment exists. `name` is the one that was typed, if any. */
export function LaunchedMeanwhile({
  name,
  children,
}: {
  name: string | null | undefined;
  children?: ReactNode;
}): ReactNode {
  return (
    <Callout tone="warn" role="alert">
      <p className="font-medium">
        {name ? `There is an environment named ${name} already` : "This branch already has an environment"}, so nothing
        was launched.
      </p>
      <p>
        {name ? "Choose another name." : "Open that one, or launch another under a name of its own."} What you typed is
        kept.
      </p>
      {children}
    </Callout>
  );
}
