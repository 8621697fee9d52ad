import { withCluster } from "@/lib/model/cluster-names";
import type { Command } from "@/lib/model/request";
import { namesEnvironment } from "@/lib/model/route";
import { methodRoutes } from "@/lib/model/routes";
import type { Offshoot } from "@/lib/model/service";

/** Offshoot as `--cluster` narrows it: names mean that cluster's environments, launches go there, and lists have only those. */
export function inOneCluster(offshoot: Offshoot, cluster: string): Offshoot {
  const qualified = (name: string): string => withCluster(name, cluster);
  const placed = (command: Command): Command =>
    command.type === "deploy"
      ? { ...command, request: { ...command.request, cluster } }
      : { ...command, name: qualified(command.name) };
  const side = (text: string): string => text.replace(/^.*?(?=(@\d+)?$)/, qualified);
  const named = Object.entries(methodRoutes).flatMap(([id, route]) => {
    const method = offshoot[id as keyof typeof methodRoutes] as (...args: unknown[]) => unknown;
    return namesEnvironment(route)
      ? [[id, (name: string, ...rest: unknown[]) => method(qualified(name), ...rest)]]
      : [];
  });
  return {
    ...offshoot,
    ...(Object.fromEntries(named) as Partial<Offshoot>),
    list: (query) => offshoot.list({ ...query, cluster }),
    queue: (query) => offshoot.queue({ ...query, cluster }),
    activity: (query) => offshoot.activity({ ...query, cluster }),
    usage: (query) => offshoot.usage({ ...query, cluster }),
    compare: ({ from, to }) => offshoot.compare({ from: side(from), to: side(to) }),
    events: (name, signal) => offshoot.events(name && qualified(name), signal),
    plan: (request, signal) => offshoot.plan({ ...request, cluster }, signal),
    start: (command) => offshoot.start(placed(command)),
    run: (command, options) => offshoot.run(placed(command), options),
  };
}
