import type { Command } from "@/lib/model/request";
import { annotated, configMap, job, service, statefulSet } from "@/test/support/objects";
import { deploy } from "./site";

/** An operation to cut short. Each object has the environment's name in its own. */
export interface Story {
  project: string;
  /** What somebody else has made. */
  planted?(name: string): object[];
  /** The manifests of earlier deploys. */
  before?(name: string): object[][];
  command(name: string): Command;
  /** The objects at the start and at the end, in the words of `describeObject`, sorted. */
  from: string[];
  to: string[];
}

export const isForeign = ({ kind, metadata }: any) =>
  kind !== "PersistentVolumeClaim" && !metadata.labels?.["offshoot.dev/id"];

export function describeObject(object: any): string {
  const { kind, metadata, spec, status, data } = object;
  return [
    isForeign(object) && "foreign",
    spec?.clusterIP === "None" && "headless",
    kind,
    data?.version,
    metadata.annotations?.["helm.sh/hook"],
    status?.succeeded && "succeeded",
  ]
    .filter(Boolean)
    .join(" ");
}

const small = (name: string) => [configMap(name), service(name)];
const withData = (name: string) => [service(name), statefulSet(name)];
const teardown = (name: string): Command => ({ type: "teardown", name });
const own = ["ConfigMap", "Namespace", "Service"];
const data = ["PersistentVolumeClaim", "Service", "StatefulSet"];

export const plainStories: Story[] = [
  { project: "own", command: (name) => deploy(name, small(name), {}, "own"), from: [], to: own },
  {
    project: "shared",
    before: (name) => [withData(name)],
    command: (name) => deploy(name, [service(name, { clusterIP: "None" }), configMap(name)], { replace: true }),
    from: data,
    to: ["ConfigMap", "PersistentVolumeClaim", "headless Service"],
  },
  { project: "shared", before: (name) => [withData(name)], command: teardown, from: data, to: [] },
  { project: "own", before: (name) => [small(name)], command: teardown, from: own, to: [] },
];

function hookJob(name: string, phase: string, container = {}) {
  const made = job(`${name}-${phase}`, container);
  made.spec.template = annotated(made.spec.template, { "sandbox.offshoot.dev/seconds": "0" });
  return annotated(made, { "helm.sh/hook": phase });
}

/** Its first Job needs a hook that is deleted again, so a second try has to bring that back. */
export const launchWithHooks: Story = {
  project: "shared",
  command: (name) =>
    deploy(name, [
      annotated(configMap(`${name}-needed`), {
        "helm.sh/hook": "pre-install",
        "helm.sh/hook-delete-policy": "hook-succeeded",
      }),
      hookJob(name, "pre-install", { envFrom: [{ configMapRef: { name: `${name}-needed` } }] }),
      configMap(name),
      hookJob(name, "post-install"),
    ]),
  from: [],
  to: ["ConfigMap", "Job post-install succeeded", "Job pre-install succeeded"],
};

export const rollback: Story = {
  project: "shared",
  before: (name) => [
    [configMap(name, { version: "1" }), hookJob(name, "post-rollback")],
    [configMap(name, { version: "2" }), service(name)],
  ],
  command: (name) => ({ type: "deploy", request: { name, revision: 1 } }),
  from: ["ConfigMap 2", "Service"],
  to: ["ConfigMap 1", "Job post-rollback succeeded"],
};

const member = (name: string, suffix: string, version: string) =>
  configMap(name + suffix, { version }, { metadata: { labels: { stack: name } } });

export const adoption: Story = {
  project: "adopting",
  planted: (name) => [member(name, "", "1"), member(name, "-stray", "0"), configMap(`${name}-bystander`)],
  command: (name) => deploy(name, [member(name, "", "2")], { adoptSelector: `stack=${name}` }, "adopting"),
  from: ["foreign ConfigMap", "foreign ConfigMap 0", "foreign ConfigMap 1"],
  to: ["ConfigMap 2", "foreign ConfigMap"],
};
