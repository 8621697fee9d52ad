import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFailed, onTestFinished } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import type { Command } from "@/lib/model/request";
import { locate } from "@/lib/programs/locate";
import { runProgram } from "@/lib/programs/run";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { pullSecret } from "@/test/support/registry";
import { folder } from "@/test/unit/projects/fixtures";
import { gitea, giteaRepository } from "./support/gitea";
import { GITEA, LAB, LAB_PASSWORD, REGISTRY } from "./support/lab";
import { pushOwnImage } from "./support/own-image";
import { createPullSecret, pushImage, site } from "./support/registry";
import { projectOn, route } from "./support/server";

const chart = join(import.meta.dirname, "../../deploy/chart");

/** The site as a chart, so that the pod has to run Helm too. */
const siteChart = (tag: string) => ({
  "Chart.yaml": "apiVersion: v2\nname: site\nversion: 1.0.0\n",
  "values.yaml": "host: ${HOST}\n",
  ...Object.fromEntries(
    Object.entries(site("charted", tag)).map(([file, object]) => [
      `templates/${file.replace(".json", ".yaml")}`,
      JSON.stringify(object).replace("${HOST}", "{{ .Values.host }}"),
    ]),
  ),
});

it("Offshoot's own chart gives a server that takes a branch from launch to teardown, with the chart's rights alone", async () => {
  const control = uniqueName("chart");
  const inControl = (...args: string[]) => kubectl(["-n", control, ...args]);
  const [url, token] = [`https://${control}.lab.test`, randomBytes(16).toString("hex")];
  const { helm } = await locate(["helm"]);
  const [image, repository, digest] = await Promise.all([
    pushOwnImage("lab", helm),
    giteaRepository(siteChart("1")),
    pushImage("charted", "main", "Moving"),
    pushImage("charted", "1", "One").then(() => pushImage("charted", "2", "Two")),
  ]);

  await kubectl(["create", "namespace", control]);
  await kubectl(["label", "namespace", control, "pod-security.kubernetes.io/enforce=restricted"]);
  await createPullSecret(control);
  const application = { name: control, confidential_client: true, redirect_uris: [`${url}/api/auth/callback/oidc`] };
  const client = await gitea("POST", "/user/applications/oauth2", application);
  const variables = [
    `OFFSHOOT_ADMIN_TOKEN=${token}`,
    `FORGE_TOKEN=${repository.token}`,
    `CLIENT_SECRET=${client.client_secret}`,
  ];
  await inControl(
    "create",
    "secret",
    "generic",
    "offshoot-secrets",
    ...variables.map((one) => `--from-literal=${one}`),
  );
  // The pod's loopback is not the node's, so it reaches the registry through the ingress controller.
  const registry = `${control}-registry.lab.test`;
  route(`${control}-registry`, registry, Number(REGISTRY.split(":")[1]));
  const login = pullSecret("public-name", [registry], btoa(`ci:${LAB_PASSWORD}`));
  await kubectl(["-n", control, "create", "-f", "-"], JSON.stringify(login));

  const project = repository.name;
  // The other tests have review.lab.test, where the chart would answer for every host that has no Ingress.
  const domain = "charted.lab.test";
  const values = {
    url,
    gate: { domains: [domain] },
    image: { repository: image, tag: "lab" },
    imagePullSecrets: [{ name: "registry" }],
    config: {
      signIn: { type: "oidc", url: GITEA, clientId: client.client_id, clientSecretEnv: "CLIENT_SECRET" },
      roles: { admin: { emails: ["operator@lab.test"] } },
      gate: {
        ingressAnnotations: { "traefik.ingress.kubernetes.io/router.middlewares": `${control}-gate@kubernetescrd` },
      },
      projects: {
        [project]: projectOn(repository, {
          url: `https://\${ENVIRONMENT}.${domain}`,
          copy: ["secret/registry", "secret/public-name"],
        }),
      },
    },
    caBundle: readFileSync(`${LAB}/ca.crt`, "utf8"),
  };
  const file = join(folder({ "values.json": JSON.stringify(values) }), "values.json");
  const log = () => inControl("logs", "deployment/offshoot");
  onTestFailed(async () => console.error(await inControl("describe", "pods"), await log()));
  onTestFinished(async ({ task }) => {
    if (task.result?.state !== "fail") await runProgram("helm", ["uninstall", "offshoot", "-n", control]);
  });
  const installed = await runProgram("helm", ["install", "offshoot", chart, "-n", control, "-f", file]);
  expect(installed).toMatchObject({ code: 0 });
  await eventually(async () => expect((await fetch(`${url}/readyz`)).status).toBe(200));
  expect(await (await fetch(url)).text()).toContain("Sign in");

  const offshoot = httpOffshoot({ baseUrl: url, token });
  const carryOut = (command: Command) => offshoot.run(command, { wait: "ready" });
  expect((await offshoot.checks()).items.filter(({ outcome }) => outcome === "failed")).toEqual([]);
  const launched = await carryOut({ type: "deploy", request: { project, branch: "main" } });
  expect(launched).toMatchObject({ status: "ready", warnings: [], problems: [] });
  const name = launched.environment;
  const guest = { "x-offshoot-token": (await offshoot.createShare(name, {})).token };
  const shows = (text: string) =>
    eventually(async () => expect(await (await fetch(launched.url!, { headers: guest })).text()).toBe(text));
  await shows("One");
  expect((await fetch(launched.url!, { redirect: "manual" })).status).toBe(401);
  repository.push("main", siteChart("2"));
  expect((await carryOut({ type: "redeploy", name })).status).toBe("ready");
  await shows("Two");
  expect((await carryOut({ type: "deploy", request: { name, rollback: true } })).status).toBe("ready");
  await shows("One");

  const moving = JSON.stringify(site("charted", "main")["web.json"]).replace(REGISTRY, registry);
  const files = [{ path: "web.json", text: moving.replace('"registry"', '"public-name"') }];
  const { changes } = await offshoot.plan({ name, files });
  expect(changes.flatMap(({ fields }) => fields.map(({ after }) => after))).toContain(
    `${registry}/charted:main@${digest}`,
  );

  expect((await carryOut({ type: "teardown", name })).status).toBe("deleted");
  await eventually(async () => expect((await fetch(launched.url!, { headers: guest })).status).toBe(410));
  expect(await log()).not.toMatch(/missing-right|"level":"error"/);
  expect(await inControl("get", "pods", "-o", "jsonpath={..restartCount}")).toBe("0");
});
