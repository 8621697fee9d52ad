// Stands in for a storage provisioner: each claim of the class "local" gets a hostPath volume, which goes with it.
import { chmodSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const token = /token: "(.*?)"/.exec(readFileSync(process.env.KUBECONFIG, "utf8"))[1];
const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };

async function api(method, path, body) {
  const response = await fetch(`https://127.0.0.1:6443/api/v1/${path}`, {
    method,
    headers,
    body: JSON.stringify(body),
  });
  return response.json();
}

async function provision({ metadata: { namespace, name, uid }, spec }) {
  const path = `${process.env.LAB}/volumes/${uid}`;
  mkdirSync(path, { recursive: true });
  chmodSync(path, 0o777);
  await api("POST", "persistentvolumes", {
    metadata: { name: `pvc-${uid}` },
    spec: {
      storageClassName: "local",
      capacity: spec.resources.requests,
      accessModes: spec.accessModes,
      hostPath: { path },
      claimRef: { namespace, name, uid },
    },
  });
}

async function reconcile() {
  const local = async (plural, phase) =>
    (await api("GET", plural)).items.filter(
      ({ spec, status }) => spec.storageClassName === "local" && status.phase === phase,
    );
  for (const claim of await local("persistentvolumeclaims", "Pending"))
    if (!claim.spec.volumeName) await provision(claim);
  for (const { metadata, spec } of await local("persistentvolumes", "Released")) {
    rmSync(spec.hostPath.path, { recursive: true, force: true });
    await api("DELETE", `persistentvolumes/${metadata.name}`);
  }
}

for (; ; await sleep(500)) await reconcile().catch((error) => console.error(error.message));
