import { splitQualifiedName } from "@/lib/model/cluster-names";
import type { Command, DeployRequest } from "@/lib/model/request";
import { methodRoutes } from "@/lib/model/routes";
import type { Offshoot } from "@/lib/model/service";

function plainRequest(request: DeployRequest): DeployRequest {
  return {
    ...request,
    ...(request.cloneFrom && { cloneFrom: splitQualifiedName(request.cloneFrom).name }),
    ...(request.cloneFrom?.includes("/") && { cluster: splitQualifiedName(request.cloneFrom).cluster }),
    ...(request.name && splitQualifiedName(request.name)),
  };
}

/**
 * An Offshoot that takes `eu/shop-main` wherever it takes an environment's name. The dashboard names every environment
 * so, and an action cannot reach one of the same name in another cluster.
 */
export function byQualifiedName(inCluster: (cluster?: string) => Offshoot): Offshoot {
  function resolve(command: Command): [Offshoot, Command] {
    if (command.type === "deploy") return [inCluster(), { ...command, request: plainRequest(command.request) }];
    const { name, cluster } = splitQualifiedName(command.name);
    return [inCluster(cluster), { ...command, name }];
  }
  const ofOne = Object.entries(methodRoutes).filter(([, { path }]) => path.startsWith("/environments/{name}"));
  const methods = ofOne.map(([id]) => [
    id,
    (qualified: string, ...rest: unknown[]) => {
      const { name, cluster } = splitQualifiedName(qualified);
      return Reflect.get(inCluster(cluster), id)(name, ...rest);
    },
  ]);
  return {
    ...inCluster(),
    ...(Object.fromEntries(methods) as Partial<Offshoot>),
    plan: (request, signal) => inCluster().plan(plainRequest(request), signal),
    events(qualified, signal) {
      const { name, cluster } = qualified === undefined ? {} : splitQualifiedName(qualified);
      return inCluster(cluster).events(name, signal);
    },
    start(command) {
      const [offshoot, plain] = resolve(command);
      return offshoot.start(plain);
    },
    run(command, options) {
      const [offshoot, plain] = resolve(command);
      return offshoot.run(plain, options);
    },
  };
}
