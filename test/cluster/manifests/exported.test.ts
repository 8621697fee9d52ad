import { afterAll, beforeAll, expect, it } from "vitest";
import { connect } from "@/lib/kube/cluster";
import { checkAgainstSchema } from "@/lib/manifests/checks/validate";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMapText, deploymentText, documents, objectText, renderText } from "@/test/support/manifests";

const cluster = connect();
const origin = uniqueName();
const copies = { yaml: `${origin}-yaml`, json: `${origin}-json` };
const namespaces = [origin, ...Object.values(copies)];

const pod = "containers: [{name: app, image: web:1}]";
const claim = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
const application = documents(
  deploymentText().replace(
    "{labels: {app: web}}",
    "{labels: {app: web, offshoot.dev/environment: old}, annotations: {offshoot.dev/commit: abc}}",
  ),
  objectText("v1", "Service", "web", "spec: {selector: {app: web}, ports: [{port: 80}]}"),
  objectText("v1", "Service", "db", "spec: {clusterIP: None, selector: {app: db}, ports: [{port: 80}]}"),
  objectText(
    "apps/v1",
    "StatefulSet",
    "db",
    `spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {${pod}}}
  volumeClaimTemplates: [{metadata: {name: data}, ${claim}}]`,
  ),
  objectText("batch/v1", "Job", "seed", `spec: {template: {spec: {restartPolicy: Never, ${pod}}}}`),
  objectText("v1", "Pod", "alone", `spec: {${pod}}`),
  objectText("v1", "PersistentVolumeClaim", "uploads", claim),
  configMapText(
    "settings",
    "  labels: {offshoot.dev/id: old}\n  annotations: {meta.helm.sh/release-name: old}\ndata: {a: b}",
  ),
);

beforeAll(async () => {
  await kubectl(["apply", "-f", "-"], documents(...namespaces.map((name) => objectText("v1", "Namespace", name))));
  await eventually(async () => {
    for (const name of namespaces)
      await cluster.request({ path: `/api/v1/namespaces/${name}/serviceaccounts/default` });
  });
  await kubectl(["-n", origin, "apply", "-f", "-"], application);
  await eventually(async () => {
    const { items } = JSON.parse(await kubectl(["-n", origin, "get", "pods,pvc", "-o", "json"]));
    expect(items.filter(({ spec }: any) => spec.nodeName ?? spec.volumeName)).toHaveLength(6);
  });
});

afterAll(async () => {
  await kubectl(["delete", "namespace", "--wait=false", ...namespaces]);
  cluster.transport.close();
});

it.each(Object.entries(copies))(
  "kubectl get all -o %s applies as a copy, and again without a change",
  async (format, namespace) => {
    const kinds = "all,configmaps,pvc,endpoints,endpointslices,controllerrevisions,events";
    const exported = await kubectl(["-n", origin, "get", kinds, "-o", format, "--show-managed-fields"]);
    const { manifests, objects, warnings, blockers } = await renderText(exported);

    expect(blockers).toEqual([]);
    expect(warnings.map(({ code }) => code)).toEqual(["skipped-object", "server-fields"]);
    expect(objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort()).toEqual([
      "ConfigMap/settings",
      "Deployment/web",
      "Job/seed",
      "PersistentVolumeClaim/data-db-0",
      "PersistentVolumeClaim/uploads",
      "Pod/alone",
      "Service/db",
      "Service/web",
      "StatefulSet/db",
    ]);
    expect(JSON.stringify(objects)).not.toMatch(
      /uid|offshoot\.dev|helm|revision"|last-applied|volumeName|pv\.kubernetes|nodeName|kube-api-access|"status"/,
    );

    for (const manifest of manifests) {
      expect(await checkAgainstSchema(cluster, manifest)).toEqual([]);
      const copy = { ...manifest.object, metadata: { ...manifest.object.metadata, namespace } };
      await cluster.apply(copy);
      // Controllers are still at work on the copy, so the two readings must be of one version.
      await eventually(async () => {
        const [live, again] = [
          await cluster.get({ ...copy, ...copy.metadata }),
          await cluster.apply(copy, { dryRun: true }),
        ];
        expect({ ...again, metadata: { ...again.metadata, managedFields: [] } }).toEqual({
          ...live,
          metadata: { ...live!.metadata, managedFields: [] },
        });
      });
    }
  },
);
