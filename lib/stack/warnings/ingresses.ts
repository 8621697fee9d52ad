import type { KubeObject } from "@/lib/kube/object";
import { itemsAt, numberAt, textAt, type Path } from "@/lib/kube/path";
import { HTTP_ROUTE, INGRESS } from "@/lib/kube/routes";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { valuesAt } from "@/lib/stack/confine/walk";
import { resolve } from "./references";
import type { WarningRule, WarningContext } from "./context";

function backendsOf(ingress: KubeObject): Path[] {
  const routed = itemsAt(ingress, ["spec", "rules"]).flatMap((rule, ruleIndex) =>
    itemsAt(rule, ["http", "paths"]).map((_, index) => ["spec", "rules", ruleIndex, "http", "paths", index, "backend"]),
  );
  return [["spec", "defaultBackend"], ...routed].map((backend) => [...backend, "service"]);
}

async function checkBackend(context: WarningContext, manifest: Manifest, at: Path): Promise<Problem[]> {
  const name = textAt(manifest.object, [...at, "name"]);
  const port =
    numberAt(manifest.object, [...at, "port"]) ??
    numberAt(manifest.object, [...at, "port", "number"]) ??
    textAt(manifest.object, [...at, "port", "name"]);
  // With this port, AWS's load balancer controller takes the name for an action in an annotation.
  if (!name || port === "use-annotation") return [];
  const consequence = `Requests that the ${manifest.object.kind} sends there will fail.`;
  const path = [...at, "name"];
  const { found, warning } = await resolve(context, manifest, { kind: "Service", name, path, consequence });
  if (warning) return [warning];
  if (!found || port === undefined || textAt(found, ["spec", "type"]) === "ExternalName") return [];
  const ports = itemsAt(found, ["spec", "ports"]);
  if (ports.some((each) => each.port === port || each.name === port)) return [];
  const listed = ports.map((each) => (each.name ? `${each.port} (${each.name})` : `${each.port}`));
  return [
    problemAt(manifest, [...at, "port"], {
      code: "missing-port",
      message: `The Service ${name} has no port ${port}. ${consequence}`,
      evidence: [listed.length > 0 ? `It has ${enumerate(listed)}.` : "It has no ports."],
      fix: "Name one of the Service's own ports here, not its targetPort.",
    }),
  ];
}

async function checkCertificate(context: WarningContext, manifest: Manifest, path: Path): Promise<Problem[]> {
  const name = textAt(manifest.object, path);
  if (!name) return [];
  const consequence = "Without it the host is not served with its own certificate.";
  const { warning } = await resolve(context, manifest, { kind: "Secret", name, path, consequence });
  return warning ? [warning] : [];
}

/** An Ingress that names a Service, port or certificate that will not be there. */
export const danglingIngresses: WarningRule = async (context) => {
  const checks = context
    .ofKind(INGRESS)
    .flatMap((manifest) => [
      ...backendsOf(manifest.object).map((at) => checkBackend(context, manifest, at)),
      ...itemsAt(manifest.object, ["spec", "tls"]).map((_, index) =>
        checkCertificate(context, manifest, ["spec", "tls", index, "secretName"]),
      ),
    ]);
  return (await Promise.all(checks)).flat();
};

/** An HTTPRoute that names a Service or port of its own namespace that will not be there. */
export const danglingRoutes: WarningRule = async (context) => {
  const checks = context.ofKind(HTTP_ROUTE).flatMap((manifest) => {
    const home = context.namespaceOf(manifest.object);
    return valuesAt(manifest.object, "spec.rules.*.backendRefs.*")
      .filter(({ value }) => (textAt(value, ["kind"]) ?? "Service") === "Service" && !textAt(value, ["group"]))
      .filter(({ value }) => (textAt(value, ["namespace"]) ?? home) === home)
      .map(({ path }) => checkBackend(context, manifest, path));
  });
  return (await Promise.all(checks)).flat();
};
