import { podTemplatePath } from "@/lib/kube/kinds";
import { groupKind, type JsonMap, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt } from "@/lib/kube/path";
import { containersOf } from "@/lib/kube/pod-spec";
import { refuse } from "@/lib/model/error";
import { enumerate } from "@/lib/model/text";

const isTcp = ({ protocol = "TCP" }: { protocol?: unknown }): boolean => protocol === "TCP";

function containerPorts(object: KubeObject): JsonMap[] {
  return containersOf(object).flatMap(({ spec }) => itemsAt(spec, ["ports"]).filter(isTcp));
}

/** The ports that a Service or a lasting workload names. Undefined for what has no port to forward. */
export function declaredPorts(object: KubeObject): number[] | undefined {
  const numbers = (ports: JsonMap[], field: string): number[] => [...new Set(ports.map((each) => Number(each[field])))];
  if (groupKind(object) === "Service" && mapAt(object, ["spec", "selector"]))
    return numbers(itemsAt(object, ["spec", "ports"]).filter(isTcp), "port");
  const lasts = podTemplatePath(object) && !/^(Job|CronJob|ReplicaSet)$/.test(object.kind);
  return lasts ? numbers(containerPorts(object), "containerPort") : undefined;
}

function noSuchPort(label: string, port: string, known: unknown[]): never {
  const choices = known.flatMap((each) => (each === undefined ? [] : String(each)));
  const fix = choices.length > 0 ? `Choose among ${enumerate(choices, 12)}.` : "Give a workload and a port's number.";
  return refuse("not-found", "no-such-port", `${label} has no TCP port ${JSON.stringify(port)}.`, fix);
}

function targetPortOf(pod: KubeObject, service: KubeObject, port: string): string {
  const ports = itemsAt(service, ["spec", "ports"]).filter(isTcp);
  const named = containerPorts(pod).find(({ containerPort }) => String(containerPort) === port)?.name;
  const by = (field: string, value: unknown = port): JsonMap | undefined =>
    ports.find((each) => `${each[field] ?? ""}` === value);
  const found = by("port") ?? by("name") ?? by("targetPort") ?? by("targetPort", named);
  if (found) return String(found.targetPort ?? found.port);
  return noSuchPort(
    `Service/${service.metadata.name}`,
    port,
    ports.flatMap((each) => [each.port, each.name]),
  );
}

/** The number of the pod's port that `wanted` stands for: a Service's port or target port, or else the pod's own. */
export function podPortOf(pod: KubeObject, service: KubeObject | undefined, wanted: string): number {
  const port = service ? targetPortOf(pod, service, wanted) : wanted;
  if (/^\d+$/.test(port) && Number(port) >= 1 && Number(port) <= 65_535) return Number(port);
  const ports = containerPorts(pod);
  const found = ports.find(({ name }) => name === port);
  if (found) return Number(found.containerPort);
  return noSuchPort(
    `Pod/${pod.metadata.name}`,
    port,
    ports.flatMap((each) => [each.containerPort, each.name]),
  );
}
