import { execFile } from "node:child_process";
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFailed, onTestFinished } from "vitest";
import { checkScreen } from "@/test/browser/check-screen";
import { BUSYBOX, job, object, workload } from "@/test/real-node/environment";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { startServer } from "@/test/support/server";
import { openPage } from "./support/browser";
import { giteaRepository } from "./support/gitea";
import { LAB } from "./support/lab";
import { projectOn, serveInLab } from "./support/server";

const clone = { image: BUSYBOX };
const claimSpec = (more = {}) => ({
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage: "1Gi" } },
  ...more,
});
const volumeMounts = [{ name: "data", mountPath: "/data" }];
const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data-${ENVIRONMENT}" } }];
const claim = object("v1", "PersistentVolumeClaim", "data-${ENVIRONMENT}", { spec: claimSpec() });

/** A Job that notes in the volume that it ran. */
function noting(name: string, hook?: string) {
  const made: any = job(name, { command: ["sh", "-c", `echo ${name} >>/data/ran`], volumeMounts });
  made.spec.template.spec.volumes = volumes;
  if (hook) made.metadata.annotations = { "helm.sh/hook": hook };
  return made;
}

const sh = (namespace: string, target: string, script: string) =>
  kubectl(["-n", namespace, "exec", target, "--", "sh", "-c", script]);
const NOT_LEAVING =
  "go-template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}}{{end}}{{end}}";
const helpersIn = async (...namespaces: string[]) =>
  (
    await Promise.all(
      namespaces.map((each) => kubectl(["-n", each, "get", "pods", "-l", "offshoot.dev/clone-of", "-o", NOT_LEAVING])),
    )
  ).join("");
const replicasOf = (namespace: string) =>
  kubectl(["-n", namespace, "get", "deploy/web", "-o", "jsonpath={.spec.replicas}"]);
const UNFINISHED = "{.items[*].metadata.annotations.offshoot\\.dev/unfinished}";
const LISTING =
  "cd /data && find . -exec stat -c '%N %u:%g %A %h' {} + | sort && find . -type f -exec md5sum {} + | sort";

/** A storage class whose claims are bound only once a pod uses them. */
async function waitingClass(count: number): Promise<string> {
  const name = uniqueName("waits");
  const made = Array.from({ length: count }, (_, index) => {
    const path = join(LAB, "volumes", `${name}-${index}`);
    mkdirSync(path, { recursive: true });
    chmodSync(path, 0o777);
    const spec = {
      storageClassName: name,
      capacity: { storage: "1Gi" },
      accessModes: ["ReadWriteOnce"],
      hostPath: { path },
    };
    return object("v1", "PersistentVolume", `${name}-${index}`, { spec });
  });
  const waits = { provisioner: "kubernetes.io/no-provisioner", volumeBindingMode: "WaitForFirstConsumer" };
  const items = [object("storage.k8s.io/v1", "StorageClass", name, waits), ...made];
  await kubectl(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  return name;
}

it("a clone has every file as it was and runs no seed, and a new branch's migration runs on main's data", async () => {
  const db: any = workload("StatefulSet", "db", { volumeMounts });
  db.spec.volumeClaimTemplates = [
    { metadata: { name: "data" }, spec: claimSpec({ storageClassName: await waitingClass(4) }) },
  ];
  const repository = await giteaRepository({
    "web.json": workload("Deployment", "web", { volumeMounts }, { volumes }),
    "db.json": db,
    "claim.json": claim,
    "seed.json": noting("seed"),
    "install.json": noting("install", "post-install"),
    "migrate.json": noting("migrate", "pre-upgrade"),
  });
  const project = repository.name;
  const namespaceLabels = { "pod-security.kubernetes.io/enforce": "baseline" };
  const config = { clone, projects: { [project]: projectOn(repository, { cloneFrom: "main", namespaceLabels }) } };
  const server = await serveInLab(config, { FORGE_TOKEN: repository.token });
  const deploy = (request: object) => server.json("POST", "/deploys?wait=ready", request);
  const statusOf = async (name: string) => (await server.json("GET", `/environments/${name}`)).status;
  const { environment: main } = await deploy({ project, branch: "main" });
  await sh(main, "db-0", "echo apple >/data/row");
  await sh(
    main,
    "deploy/web",
    `cd /data && mkdir -m 2750 own && head -c 30000000 /dev/urandom >own/big && ln own/big hard &&
    echo x >"own/a b\nc" && ln -s /etc/absent link && mkfifo pipe && chown -hR 1234:4321 own link && chmod 4711 hard &&
    touch -- -rf '..a' 'b\\c' '*' "$(printf 'd\\377')" $(seq -s - 70) && ln -s -- $(seq -s - 70) "-l\n" &&
    touch far && chown 1000680000 far && chown 70:70 . && chmod 750 .`,
  );
  const listing = await sh(main, "deploy/web", LISTING);
  repository.push("main", { "later.json": object("v1", "ConfigMap", "later", {}) });

  const copy = uniqueName("copy");
  const page = await openPage();
  await server.json("POST", `/environments/${main}/hold`, { reason: "Testing checkout" });
  await page.goto(server.link);
  await page.goto(`${server.origin}/environments/${main}`);
  await page.getByRole("button", { name: /^More actions/ }).click();
  await page.getByRole("menuitem", { name: "Clone…" }).click();
  await page.getByLabel("Name of the clone").fill(copy);
  await page.getByText(/^Stops .*web.* for the copy/).waitFor();
  await page.getByRole("checkbox", { name: /^Stop it for the copy/ }).check();
  await page.locator("[role=dialog] [aria-busy=false]").waitFor();
  await checkScreen(page, "clone-dialog");
  await page.getByRole("button", { name: "Clone", exact: true }).click();
  await page
    .getByRole("list", { name: "Steps" })
    .getByText(/Waiting for|Stopping|Starting a helper|Copying data/)
    .waitFor();
  await page.getByText(/^done: Copied 2 volumes, 57.2 MiB/).waitFor();
  await eventually(async () => expect([await statusOf(main), await statusOf(copy)]).toEqual(["ready", "ready"]));
  await checkScreen(page, "clone-done");
  await server.json("POST", `/environments/${main}/release`, {});
  expect(await sh(copy, "deploy/web", LISTING)).toBe(listing);
  expect(await sh(copy, "db-0", "cat /data/row")).toBe("apple\n");
  expect(await kubectl(["-n", copy, "get", "configmap/later", "--ignore-not-found"])).toBe("");
  expect(await deploy({ name: copy })).toMatchObject({ status: "ready", revision: 2 });
  expect(await sh(copy, "deploy/web", "cat /data/ran")).toBe("seed\ninstall\nmigrate\n");

  const commit = repository.push("topic");
  // The two take turns.
  const twin = uniqueName("twin");
  const [launched, second] = await Promise.all([
    deploy({ project, branch: "topic" }),
    deploy({ name: twin, cloneFrom: main }),
  ]);
  expect(second).toMatchObject({ status: "ready", problems: [] });
  expect(await sh(twin, "deploy/web", LISTING)).toBe(listing);
  expect(launched).toMatchObject({ status: "ready", cloneOf: main, commit, revision: 2, operation: { type: "clone" } });
  expect(await sh(launched.environment, "deploy/web", "cat /data/ran")).toBe("seed\ninstall\nmigrate\n");
  expect(await statusOf(main)).toBe("ready");
  expect(await sh(main, "deploy/web", LISTING)).toBe(listing);
  expect(await helpersIn(main, copy, twin, launched.environment)).toBe("");
  await Promise.all(
    [main, copy, twin, launched.environment].map((name) => server.json("DELETE", `/environments/${name}`)),
  );
});

it("a clone that is cancelled, stopped or killed leaves its source running, and is never ready on what it left", async () => {
  const restricted = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  // The pod does not end while this file is there, which keeps a clone in the middle of its copy.
  const preStop = { exec: { command: ["sh", "-c", "while [ -e /data/stay ]; do sleep 0.2; done"] } };
  const command = ["sh", "-c", "trap exit TERM; httpd -f -p 8080 & wait"];
  const resources = { limits: { cpu: "500m", memory: "32Mi" }, requests: { cpu: "10m" } };
  const web = workload(
    "Deployment",
    "web",
    { command, volumeMounts, resources, securityContext: restricted, lifecycle: { preStop } },
    {
      volumes,
      terminationGracePeriodSeconds: 600,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: 1000,
        runAsGroup: 1000,
        seccompProfile: { type: "RuntimeDefault" },
      },
    },
  );
  const quota = object("v1", "ResourceQuota", "room", { spec: { hard: { pods: "3", "limits.memory": "96Mi" } } });
  const repository = await giteaRepository({ "web.json": web, "claim.json": claim, "quota.json": quota });
  const project = repository.name;
  const namespaceLabels = { "pod-security.kubernetes.io/enforce": "restricted" };
  const allow = { kinds: ["ResourceQuota"] };
  const config = { clone, projects: { [project]: projectOn(repository, { namespaceLabels, allow }) } };
  const server = await serveInLab(config, { FORGE_TOKEN: repository.token });
  const env = { FORGE_TOKEN: repository.token, OFFSHOOT_NAMESPACE: server.namespace };
  const { environment: main } = await server.json("POST", "/deploys?wait=ready", { project, branch: "main" });
  await sh(
    main,
    "deploy/web",
    "mkdir -m 700 /data/own && echo apple >/data/own/row && ln -s own/row /data/link && touch /data/stay",
  );
  const copy = uniqueName("copy");
  let said = "";
  onTestFailed(async () =>
    console.error(
      said,
      await kubectl(["get", "pods,events,leases", "-A", "-o", "wide"]).then((all) =>
        all
          .split("\n")
          .filter((line) => [main, copy].some((name) => line.includes(name)))
          .join("\n"),
      ),
    ),
  );
  function offshoot(...args: string[]) {
    let child!: ReturnType<typeof execFile>;
    const all = [join(import.meta.dirname, "../../dist/cli.js"), ...args, "--config", server.file, "-o", "json"];
    const ended = new Promise<any>((resolve) => {
      child = execFile(process.execPath, all, { env: { ...process.env, ...env } }, (_, stdout) =>
        resolve(stdout && JSON.parse(stdout)),
      );
    });
    child.stderr!.on("data", (text) => (said += text));
    onTestFinished(() => void child.kill());
    return Object.assign(ended, { child });
  }
  const untilStopped = () => eventually(async () => expect(await replicasOf(main)).toBe("0"));
  const marks = () =>
    kubectl(["get", "ns,pvc,quota", "-A", "-l", `offshoot.dev/environment=${copy}`, "-o", `jsonpath=${UNFINISHED}`]);
  const asItWas = async () => expect([await replicasOf(main), await helpersIn(main, copy)]).toEqual(["1", ""]);

  await server.json("POST", `/environments/${main}/clone`, { name: copy });
  await untilStopped();
  expect(await server.json("GET", `/environments/${main}`)).toMatchObject({
    status: "deploying",
    warnings: [{ code: "being-cloned" }],
  });
  await server.json("POST", `/environments/${copy}/cancel`, {});
  await asItWas();
  expect(await marks()).toBe("copy");
  expect(await offshoot("redeploy", copy)).toMatchObject({ blockers: [{ code: "half-copied" }] });
  await server.json("POST", `/environments/${copy}/sleep?wait=ready`, {});
  expect(await server.json("POST", `/environments/${copy}/wake?wait=ready`, {})).toMatchObject({ status: "failed" });

  const stopped = offshoot("clone", main, copy);
  await untilStopped();
  stopped.child.kill("SIGTERM");
  await stopped;
  await asItWas();

  await server.json("POST", `/environments/${main}/clone`, { name: copy });
  await untilStopped();
  await server.stop("SIGKILL");
  const next = await startServer({ config: server.file, env });
  try {
    await eventually(asItWas);
    await eventually(async () => expect(await offshoot("status", copy)).toMatchObject({ status: "failed" }));
    expect((await next.api("POST", `/environments/${main}/clone`, { name: copy })).status).toBe(202);
    await untilStopped();
  } finally {
    await next.stop();
  }
  await asItWas();

  await eventually(() => sh(main, "deploy/web", "rm -f /data/stay"));
  await offshoot("sleep", main);
  expect(await offshoot("clone", main, copy)).toMatchObject({ status: "ready", problems: [] });
  expect(await sh(copy, "deploy/web", "cat /data/link && stat -c '%u %a' /data/own")).toBe("apple\n1000 700\n");
  expect(await marks()).toBe("");
  expect(await offshoot("status", main)).toMatchObject({ status: "sleeping" });
  expect([await replicasOf(main), await helpersIn(main, copy)]).toEqual(["0", ""]);
});
