import type { Context } from "@/lib/operations/context";
import { problem, type Problem } from "@/lib/model/problem";
import type { Desired } from "@/lib/stack/prepare/prepare";
import type { Stack } from "@/lib/stack/stack";

/** Whoever can run a pod there can read the key that sessions are made with, so no `allow` opens it. */
export function controlBlockers({ served, projects }: Context, stack: Stack, desired: Desired[]): Problem[] {
  const control = stack.controlNamespace;
  const isThere = ({ object: { kind, metadata } }: Desired): boolean =>
    metadata.namespace === control || (kind === "Namespace" && metadata.name === control);
  if (!served || !projects.settings.signIn || (stack.namespace !== control && !desired.some(isThere))) return [];
  return [
    problem({
      code: "control-namespace",
      object: `Namespace/${control}`,
      message: `${control} holds Offshoot's own keys, tokens and records, so a server with an identity provider never deploys there.`,
      fix: "Use another namespace for environments, or move Offshoot's state with OFFSHOOT_NAMESPACE.",
    }),
  ];
}
