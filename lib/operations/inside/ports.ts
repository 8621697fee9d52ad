import type { KubeObject } from "@/lib/kube/object";
import { itemsAt } from "@/lib/kube/path";
import { containersOf } from "@/lib/kube/pod-spec";
import { refuse } from "@/lib/model/error";
import { enumerate } from "@/lib/model/text";

const isTcp = ({ protocol = "TCP" }: { protocol?: unknown }): boolean => protocol === "TCP";

function noSuchPort(label: string, port: string, known: unknown[]): never {
  const choices = known.flatMap((each) => (each === undefined ? [] : String(each)));
  const fix = choices.length > 0 ? `Choose among ${enumerate(choices, 12)}.` : "Give a workload and a port's number.";
  return refuse("not-found", "no-such-port", `${label} has no TCP port ${JSON.stringify(port)}.`, fix);
}

function targetPortOf(service: KubeObject, port: string): string {
  const ports = itemsAt(service, ["spec", "ports"]).filter(isTcp);
  const by = (field: string): (typeof ports)[number] | undefined =>
    ports.find((each) => `${each[field] ?? ""}` === port);
  const found = by("port") ?? by("name") ?? by("targetPort");
  if (found) return String(found.targetPort ?? found.port);
  return noSuchPort(
    `Service/${service.metadata.name}`,
    port,
    ports.flatMap((each) => [each.port, each.name]),
  );
}

/** The number of the pod's port that `wanted` stands for: a Service's port or target port, or else the pod's own. */
export function podPortOf(pod: KubeObject, service: KubeObject | undefined, wanted: string): number {
  const port = service ? targetPortOf(service, wanted) : wanted;
  if (/^\d+$/.test(port) && Number(port) >= 1 && Number(port) <= 65_535) return Number(port);
  const ports = containersOf(pod).flatMap(({ spec }) => itemsAt(spec, ["ports"]).filter(isTcp));
  const found = ports.find(({ name }) => name === port);
  if (found) return Number(found.containerPort);
  return noSuchPort(
    `Pod/${pod.metadata.name}`,
    port,
    ports.flatMap((each) => [each.containerPort, each.name]),
  );
}
