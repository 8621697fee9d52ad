import { readFile } from "node:fs/promises";
import { parseAllDocuments, stringify } from "yaml";
import type { KubeObject } from "@/lib/kube/object";
import { setAt } from "@/lib/kube/path";

/** A Deployment and its Service. */
export function application(name: string): KubeObject[] {
  const labels = { app: name };
  const container = {
    name: "app",
    image: `registry.example.com/bench/${name}:1`,
    ports: [{ containerPort: 8080 }],
    env: [{ name: "PORT", value: "8080" }],
    readinessProbe: { httpGet: { path: "/", port: 8080 } },
    resources: { requests: { cpu: "10m", memory: "32Mi" }, limits: { memory: "64Mi" } },
  };
  const template = { metadata: { labels }, spec: { containers: [container] } };
  const ports = [{ name: "http", port: 80, targetPort: 8080 }];
  return [
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name },
      spec: { selector: { matchLabels: labels }, template },
    },
    { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { selector: labels, ports } },
  ];
}

/** The objects of a YAML file, or else twelve made-up applications with an account each. */
export async function loadManifests(file: string | undefined): Promise<KubeObject[]> {
  if (!file) {
    return Array.from({ length: 12 }, (_, n) => `service-${n}`).flatMap((name) => [
      ...application(name),
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name } },
    ]);
  }
  const objects = parseAllDocuments(await readFile(file, "utf8")).flatMap((document) => document.toJS() ?? []);
  if (objects.some((object) => object.kind === "Deployment")) return objects;
  throw new Error(`${file} has no Deployment to change. Give a file of plain manifests with at least one.`);
}

/** In each further copy, every value that is an object's name gets a suffix, so that references still hold. */
export function multiply(objects: KubeObject[], times: number): KubeObject[] {
  const names = new Set<unknown>(objects.map(({ metadata }) => metadata.name));
  return Array.from({ length: times }, (_, copy): KubeObject[] =>
    JSON.parse(JSON.stringify(objects), (_key, value) => (copy > 0 && names.has(value) ? `${value}-x${copy}` : value)),
  ).flat();
}

/** Changes the pod template of one Deployment, and of the next one in each round. */
export function withChange(objects: KubeObject[], round: number, value: string): KubeObject[] {
  const changed = structuredClone(objects);
  const deployments = changed.filter(({ kind }) => kind === "Deployment");
  const path = ["spec", "template", "metadata", "annotations", "example.com/change"];
  setAt(deployments[round % deployments.length] ?? {}, path, value);
  return changed;
}

export function toYaml(objects: KubeObject[]): string {
  return objects.map((object) => stringify(object, { version: "1.1", aliasDuplicateObjects: false })).join("---\n");
}
