export const object = (apiVersion: string, kind: string, name: string, body: any = {}) => ({
  apiVersion,
  kind,
  ...body,
  metadata: { name, ...body.metadata },
});

export const pod = (app: string, container: any = {}, spec: any = {}) => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: "app", image: "example.test/app:1", ...container }], ...spec },
});

export const workload = (kind: string, name: string, container: any = {}, spec: any = {}) =>
  object("apps/v1", kind, name, {
    spec: { selector: { matchLabels: { app: name } }, template: pod(name, container), ...spec },
  });

export const deployment = (name: string, container?: any, spec?: any) => workload("Deployment", name, container, spec);

export const job = (name: string, container: any = {}, spec: any = {}) =>
  object("batch/v1", "Job", name, { spec: { template: pod(name, container, { restartPolicy: "Never" }), ...spec } });

export const service = (name: string, spec: any = {}) =>
  object("v1", "Service", name, { spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec } });

export const configMap = (name: string, data: any = { key: "value" }, rest: any = {}) =>
  object("v1", "ConfigMap", name, { data, ...rest });

export const secret = (name: string, stringData: any, rest: any = {}) =>
  object("v1", "Secret", name, { stringData, ...rest });

export const claim = (name: string, storage = "1Gi", spec: any = {}) =>
  object("v1", "PersistentVolumeClaim", name, {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } }, ...spec },
  });

export const statefulSet = (name: string, storage = "1Gi", spec: any = {}) =>
  workload(
    "StatefulSet",
    name,
    {},
    {
      serviceName: name,
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim("data", storage).spec }],
      ...spec,
    },
  );

export const env = (pairs: Record<string, string>) => ({
  env: Object.entries(pairs).map(([name, value]) => ({ name, value })),
});

export const annotated = (target: any, annotations: Record<string, string>) => ({
  ...target,
  metadata: { ...target.metadata, annotations },
});

export const variablesOf = (live: any) =>
  Object.fromEntries((live.spec.template.spec.containers[0].env ?? []).map(({ name, value }: any) => [name, value]));
