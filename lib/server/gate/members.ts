import { GatePasses } from "@/lib/access/gate-pass";
import { UNATTENDED } from "@/lib/model/service";
import { contextFor, type Watched } from "@/lib/operations/context";
import { recordUse } from "./use";
import { Waking } from "./waking";

/** The gate's part for one cluster. Each has queues of its own, so one that is down holds up no wake in another. */
export interface GateMember {
  index: Watched["index"];
  waking: Waking;
  noteUse(name: string): void;
  /** Reads the tokens of checks. They are made with the key in the environment's own cluster, as by a command line there. */
  checkPasses(): Promise<GatePasses | undefined>;
}

/** `key` is given if it has been read already. */
export function openGateMember(
  member: Watched,
  signal: AbortSignal,
  warn: (message: string) => (error: unknown, environment: string) => void,
  key?: string,
): GateMember {
  const { index } = member;
  const context = { ...contextFor(member, UNATTENDED, signal), index };
  let passes = key === undefined ? undefined : new GatePasses(key);
  return {
    index,
    waking: new Waking(context, warn("An environment that was opened could not be woken")),
    noteUse: recordUse(context, warn("The use of an environment could not be stored")),
    async checkPasses() {
      if (passes || index.error) return passes;
      const read = await context.store.key().catch(() => undefined);
      return (passes ??= read === undefined ? undefined : new GatePasses(read));
    },
  };
}
