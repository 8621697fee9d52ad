import { testContext, type TestEnvironment } from "@/test/support/environment";

const behaviour = (script: Record<string, string>) =>
  Object.fromEntries(Object.entries(script).map(([key, value]) => [`sandbox.offshoot.dev/${key}`, value]));

export const marked = (phases: string, rest: Record<string, string> = {}) => ({
  "helm.sh/hook": phases,
  ...Object.fromEntries(Object.entries(rest).map(([key, value]) => [`helm.sh/hook-${key}`, value])),
});

/** `script` says how the simulated node runs it. */
export function job(name: string, annotations: object, script: Record<string, string> = {}, container = {}) {
  const spec = { restartPolicy: "Never", containers: [{ name: "app", image: "tool:1", ...container }] };
  const template = { metadata: { annotations: behaviour({ seconds: "0", ...script }) }, spec };
  return { apiVersion: "batch/v1", kind: "Job", metadata: { name, annotations }, spec: { backoffLimit: 0, template } };
}

export function server(
  name: string,
  annotations: object,
  script: Record<string, string> = {},
  container = {},
  spec = {},
) {
  const containers = [{ name: "app", image: "server:1", readinessProbe: { tcpSocket: { port: 80 } }, ...container }];
  const template = {
    metadata: { labels: { app: name }, annotations: behaviour(script) },
    spec: { containers, ...spec },
  };
  const selector = { matchLabels: { app: name } };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name, annotations }, spec: { selector, template } };
}

export const settings = (name: string, value = "1", annotations = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, annotations },
  data: { value },
});

/** Gives the names of the hooks that have begun since it was last asked. */
export function listen(app: TestEnvironment) {
  const names: string[] = [];
  app.context = {
    ...testContext(),
    report(progress) {
      if (progress.type === "step" && progress.step.state === "running")
        names.push(...(/^Running the hook \w+\/(.*)/.exec(progress.step.detail)?.slice(1) ?? []));
    },
  };
  return () => names.splice(0);
}

/** When a Deployment became available, in the form of the cluster's other times. */
export async function availableAt(app: TestEnvironment, name: string): Promise<number> {
  const { conditions } = (await app.get(`deployment/${name}`)).status;
  const { status, lastTransitionTime } = conditions.find(({ type }: any) => type === "Available");
  return status === "True" ? Date.parse(lastTransitionTime) : Infinity;
}

export const createdAt = async (app: TestEnvironment, label: string) =>
  Date.parse((await app.get(label)).metadata.creationTimestamp);
