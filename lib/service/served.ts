import type { Caller } from "@/lib/access/credentials";
import { contextFor, type Installation } from "@/lib/operations/context";
import type { Operation } from "@/lib/model/operation";
import type { Command, Result } from "@/lib/model/request";
import type { Offshoot, Progress, RunOptions } from "@/lib/model/service";
import { abandonable } from "@/lib/model/waiting";
import { beginCommand, directOffshoot } from "./offshoot";

export interface ServedOffshoot extends Offshoot {
  /** `signal` ends only the waiting. */
  run(command: Command, options: RunOptions & { onStart?: (operation: Operation) => void }): Promise<Result>;
}

interface Host {
  installation: Installation;
  lifetime: AbortSignal;
  simulated: boolean;
}

/** Offshoot for one caller of a server, where an operation belongs to the server and not to the request. */
export function servedOffshoot({ installation, lifetime, simulated }: Host, actor: Caller): ServedOffshoot {
  const direct = directOffshoot(installation, actor, lifetime);
  return {
    ...direct,
    overview: async () => ({ ...(await direct.overview()), simulated }),
    async run(command, { wait, signal, onProgress, onStart }) {
      let listener = onProgress;
      const report = (progress: Progress): void => listener?.(progress);
      const result = beginCommand(contextFor(installation, actor, lifetime, report), command).then((started) => {
        onStart?.(started.operation);
        return started.until(wait);
      });
      // A server that stops has no verdict to give: the caller asks the next one.
      const waiting = signal ? AbortSignal.any([signal, lifetime]) : lifetime;
      return abandonable(result, waiting).finally(() => (listener = undefined));
    },
  };
}
