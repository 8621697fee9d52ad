import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { afterAll, beforeAll, describe, it } from "vitest";
import type { Problem } from "@/lib/model/problem";
import { startSandbox, type Sandbox } from "@/lib/sandbox/sandbox";
import { eventually } from "@/test/support/kubectl";
import { environment, job, object, workload } from "./environment";

let directory: string;
let sandbox: Sandbox;

beforeAll(async () => {
  directory = await mkdtemp(join(tmpdir(), "offshoot-sandbox-"));
  sandbox = await startSandbox({ directory, throwaway: true });
});

afterAll(async () => {
  await sandbox?.stop();
  await rm(directory, { recursive: true, force: true, maxRetries: 5 });
});

const web = (container: object, pod = {}, annotations = {}) =>
  workload("Deployment", "web", container, pod, annotations);
const sh = (script: string) => ({ command: ["sh", "-c", script] });
/** The simulated node runs no program, so it is told what the real one will see. */
const crash = (last: string, code = "1") => ({
  "sandbox.offshoot.dev/crash": last,
  "sandbox.offshoot.dev/exit-code": code,
});
const variable = { env: [{ name: "KEY", valueFrom: { secretKeyRef: { name: "jwt", key: "KEY" } } }] };

const failures: Record<string, object[]> = {
  "missing-secret": [web(variable)],
  "missing-key": [object("v1", "Secret", "jwt", { stringData: { key: "value" } }), web(variable)],
  "missing-configmap": [
    web(
      { volumeMounts: [{ name: "site", mountPath: "/site" }] },
      { volumes: [{ name: "site", configMap: { name: "site" } }] },
    ),
  ],
  "image-not-found": [web({ image: "127.0.0.1:5000/missing/web:1" })],
  "image-forbidden": [web({ image: "127.0.0.1:5000/private/web:1" })],
  "invalid-image": [web({ image: "sandbox.local/web:feature/login" })],
  crash: [web(sh("echo no database; exit 3"), {}, crash("no database", "3"))],
  "out-of-memory": [
    web({ ...sh("exec tail /dev/zero"), resources: { limits: { memory: "16Mi" } } }, {}, crash("OOMKilled")),
  ],
  "job-failed": [job("seed", sh("echo bad data; exit 2"), crash("bad data", "2"))],
};

describe.concurrent("the simulated node fails as the real one does", () => {
  for (const [code, manifests] of Object.entries(failures)) {
    it(code, async (context) => {
      const apps = [environment(context), environment(context, sandbox.kubeconfig)];
      const general = ({ pod, evidence, ...problem }: Problem) => ({
        ...problem,
        // A simulated log has lines of its own, so only one that the program is told to write can be the same.
        evidence: [evidence[0], code !== "out-of-memory" && evidence.at(-1)],
      });
      const outcomes = (results: { status: string; problems: Problem[] }[]) =>
        results.map(({ status, problems }, index) =>
          JSON.parse(JSON.stringify({ status, problems: problems.map(general) }).replaceAll(apps[index]!.name, "NAME")),
        );
      let [real, simulated] = outcomes(await Promise.all(apps.map((app) => app.deploy(manifests))));
      const failed = { status: "failed", problems: [{ code }] };
      context.expect([real, simulated]).toMatchObject([failed, failed]);
      // A verdict does not wait for the kubelet's own words, which may come later on either node.
      await eventually(async () => {
        if (!isDeepStrictEqual(simulated, real))
          [real, simulated] = outcomes(await Promise.all(apps.map((app) => app.status())));
        context.expect(real).toMatchObject(failed);
        context.expect(simulated).toEqual(real);
      });
    });
  }
});
