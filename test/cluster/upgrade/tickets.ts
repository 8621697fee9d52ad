import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished } from "vitest";
import type { Command } from "@/lib/model/request";
import type { Offshoot } from "@/lib/model/service";
import { LocalForge } from "@/test/support/forge/local-forge";
import { ingressFor } from "@/test/support/gate";
import { annotated, deployment, env, job } from "@/test/support/objects";

/** A project with components, a route, a check and a test, for a server that has a gate. */
export async function ticketsProject(prefix: string) {
  const objects = [
    deployment("web", env({ COMMIT: "${WEB_COMMIT}" })),
    ingressFor(["${HOST}", "/"]),
    job("seed"),
    annotated(job("smoke"), { "helm.sh/hook": "test" }),
  ];
  const files = Object.fromEntries(objects.map((object, at) => [`${at}.json`, JSON.stringify(object)]));
  const [source, web] = await Promise.all([files, { "README.md": "" }].map((each) => LocalForge.start("gitlab", each)));
  const app = createServer((_, response) => response.end("ok")).listen(0, "127.0.0.1");
  await once(app, "listening");
  onTestFinished(() => [source!, web!, app].forEach((each) => each.close()));
  const project = {
    source: { git: source!.git },
    components: { web: { git: web!.git } },
    url: `http://\${ENVIRONMENT}.localhost:${(app.address() as AddressInfo).port}`,
    checks: [{ path: "/healthz", contains: "ok" }],
  };

  /** Two revisions with variables over the manifests, a test, a Job's run, a share and a clone. */
  async function launch(offshoot: Offshoot) {
    const name = `${prefix}-tickets`;
    const run = async (command: Command) =>
      expect((await offshoot.run(command, { wait: "ready" })).problems).toEqual([]);
    web!.push("feature/seats");
    await run({ type: "deploy", request: { name, project: "tickets", branch: "feature/seats" } });
    web!.push("feature/seats");
    const variables = [
      { workload: "web", name: "LOG_LEVEL", value: "debug" },
      { workload: "web", name: "MAIL_KEY", value: "made-up-mail-key", secret: true },
    ];
    await run({ type: "deploy", request: { name, project: "tickets", branch: "feature/seats", env: variables } });
    await run({ type: "deploy", request: { name: `${prefix}-clone`, cloneFrom: name } });
    await run({ type: "test", name });
    await run({ type: "run", name, request: { workload: "job/seed" } });
    await offshoot.createShare(name, { note: "A customer" });
  }
  return { project, launch };
}
