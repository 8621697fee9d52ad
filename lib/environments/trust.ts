import { forkNumber } from "@/lib/model/forge";
import type { Target } from "./target";

/** A fork's request whose project has not opted in. It gets no copies and no secret parameters. */
export function isUntrusted({ branch }: Pick<Target, "branch" | "project">): boolean {
  return forkNumber(branch) !== undefined;
}
