import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { Cluster } from "@/lib/kube/cluster";
import { render } from "@/lib/manifests/render";

/** Rendering asks the cluster only for the type of a variable's field. This one would throw if it were asked. */
export const noCluster = {} as Cluster;

export async function renderText(text: string, variables: Record<string, string> = {}, cluster = noCluster) {
  const result = await render(cluster, { files: [{ path: "app.yaml", text }] }, variables);
  const objects: any[] = result.manifests.map(({ object }) => object);
  return { ...result, objects, object: objects[0] };
}

/** A folder that is removed after the test. */
export async function folderOf(files: Record<string, string | Buffer>) {
  const folder = await mkdtemp(join(tmpdir(), "offshoot-manifests-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
  return folder;
}

/** `rest` starts on line 5. */
export const objectText = (apiVersion: string, kind: string, name: string, rest = "") =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n${rest}\n`;

export const configMapText = (name = "settings", rest = "data: {key: value}") =>
  objectText("v1", "ConfigMap", name, rest);

/** The three parts are on lines 13, 14 and 15. */
export const deploymentText = (container = "", pod = "", spec = "") => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: web:1
          ${container}
      ${pod}
  ${spec}
`;

export const documents = (...texts: string[]) => texts.join("---\n");
