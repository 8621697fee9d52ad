import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { environmentName } from "@/lib/sources/names";
import { BUSYBOX, job, object } from "@/test/real-node/environment";
import { chartText } from "@/test/support/charts";
import { eventually, uniqueName } from "@/test/support/kubectl";
import { folder } from "@/test/unit/projects/fixtures";
import { giteaRepository } from "./support/gitea";
import { GITEA, LAB } from "./support/lab";
import { site } from "./support/registry";
import { projectOn, serveInLab } from "./support/server";

const page = { image: BUSYBOX, command: ["sh", "-c", "echo ok >/tmp/healthz; httpd -f -p 8080 -h /tmp"] };
const { "web.json": web, "service.json": service, "ingress.json": ingress } = site("", "", page) as Record<string, any>;
const checks = [{ path: "/healthz", status: 200, contains: "ok" }];

function offshoot({ origin, token }: { origin: string; token: string }, ...args: string[]) {
  const env = { ...process.env, OFFSHOOT_SERVER: origin, OFFSHOOT_TOKEN: token };
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      process.execPath,
      [join(import.meta.dirname, "../../dist/cli.js"), ...args],
      { env },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

it("a check that fails names the part of the way that is broken", async () => {
  const wrongPort = { ...service, spec: { ...service.spec, ports: [{ port: 80, targetPort: 9 }] } };
  const unclaimed = { ...ingress, spec: { ...ingress.spec, ingressClassName: "absent" } };
  const cases: Record<string, [causes: string[], objects: object[], settings?: object]> = {
    dns: [["check-dns"], [service, ingress], { url: "https://${ENVIRONMENT}.review.invalid" }],
    certificate: [["check-certificate"], [service, ingress], { url: "https://${ENVIRONMENT}.other.lab.test" }],
    unrouted: [["check-no-route"], [service]],
    unclaimed: [
      ["route-not-accepted", "check-no-route"],
      [service, unclaimed],
    ],
    port: [["check-bad-gateway"], [web, wrongPort, ingress]],
    app: [["check-failed"], [web, service, ingress], { checks: [{ path: "/absent" }] }],
  };
  const projects = Object.entries(cases).map(([name, [, items, settings]]) => {
    const directory = folder({ "app.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) });
    return [name, { ...projectOn({ url: "" }, { checks, ...settings }), source: { directory } }];
  });
  const server = await serveInLab({ projects: Object.fromEntries(projects) });
  const codesOf = ({ problems }: any) => problems.map(({ code }: any) => code);

  const failures = Object.entries(cases).map(async ([project, [causes]]) => {
    const name = uniqueName(project);
    await server.json("POST", "/deploys?wait=applied", { name, project, branch: "main" });
    await eventually(async () => {
      const state = await server.json("GET", `/environments/${name}`);
      expect([project, state.status, codesOf(state)]).toEqual([project, "deploying", causes]);
    });
    const result = await server.json("POST", "/deploys?wait=ready", { name, options: { timeout: "2s" } });
    expect([project, result.status, codesOf(result)]).toEqual([project, "failed", causes]);
  });
  await Promise.all(failures);
});

it("behind the gate, a pipeline waits for its push's checks and tests, whose failure reaches the commit", async () => {
  const test = (script: string) => {
    const made = job("smoke", { command: ["sh", "-c", script] });
    const annotations = { "helm.sh/hook": "test", "helm.sh/hook-delete-policy": "hook-succeeded,hook-failed" };
    return { "templates/tests/smoke.yaml": { ...made, metadata: { name: "smoke", annotations } } };
  };
  const rule = { ...ingress.spec.rules[0], host: "{{ .Values.host }}" };
  const shop = await giteaRepository({
    "Chart.yaml": chartText("shop"),
    "values.yaml": "host: ${HOST}",
    "templates/web.yaml": web,
    "templates/service.yaml": service,
    "templates/ingress.yaml": object("networking.k8s.io/v1", "Ingress", "web", { spec: { rules: [rule] } }),
    ...test("echo expected 3, got 2; exit 1"),
  });
  const forge = { type: "gitea", tokenEnv: "FORGE_TOKEN", launch: "merge-requests", deployOn: "push", poll: "1s" };
  const control = uniqueName("offshoot");
  const config = {
    signIn: { type: "oidc", url: GITEA, clientId: "unused", clientSecretEnv: "FORGE_TOKEN" },
    roles: { admin: { emails: ["operator@lab.test"] } },
    gate: { ingressAnnotations: { "traefik.ingress.kubernetes.io/router.middlewares": `${control}@file` } },
    projects: { [shop.name]: projectOn(shop, { forge, checks, tests: true }) },
  };
  const server = await serveInLab(config, { FORGE_TOKEN: shop.token }, control);
  const middlewares = { [control]: { forwardAuth: { address: `http://127.0.0.1:${server.port}/gate` } } };
  writeFileSync(join(LAB, "traefik", `${control}-gate.yml`), JSON.stringify({ http: { middlewares } }));
  const name = environmentName({ name: shop.name }, "topic");
  const commitSays = (commit: string, status: string, description: RegExp) =>
    eventually(async () =>
      expect((await shop.api("GET", `/commits/${commit}/status`)).statuses).toMatchObject([
        { status, description: expect.stringMatching(description) },
      ]),
    );

  const broken = shop.push("topic");
  const first = offshoot(server, "wait", name, "--commit", broken.slice(0, 8));
  await eventually(() => shop.api("POST", "/pulls", { title: "Topic", head: "topic", base: "main" }));
  expect(await first).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("expected 3, got 2") });
  await commitSays(broken, "failure", /tests failed.*Job\/smoke/);

  const mended = shop.push("topic", test("until wget -qO- http://web/healthz; do sleep 1; done"));
  const url = `https://${name}.review.lab.test`;
  expect(await offshoot(server, "wait", name, "--commit", mended)).toMatchObject({ code: 0, stdout: `${url}\n` });
  await commitSays(mended, "success", /tests passed/);
  expect(await server.json("GET", `/environments/${name}`)).not.toHaveProperty("openedAt");
  expect((await fetch(`${url}/healthz`, { redirect: "manual" })).status).toBe(401);
  expect(await offshoot(server, "test", name)).toMatchObject({ code: 0, stdout: expect.stringMatching(/passed\s+ok/) });
});
