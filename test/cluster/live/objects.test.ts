import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, it } from "vitest";
import { parse } from "yaml";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { object } from "@/test/support/objects";
import { configMap, deployment, installation } from "./setup";

const core = (kind: string, name: string) => ({ apiVersion: "v1", kind, name });
const web = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };

describe.concurrent("an environment's details", () => {
  it("have its objects, parameters, links and notes, and never a secret", async (test) => {
    const folder = await mkdtemp(join(tmpdir(), "offshoot-live-"));
    test.onTestFinished(() => rm(folder, { recursive: true }));
    const shop = {
      source: { directory: "." },
      parameters: { TOKEN: { type: "secret" }, DOCS: { default: "javascript:alert(1)" } },
      links: {
        Mail: "https://mail-${ENVIRONMENT}.example.com",
        Docs: "${DOCS}",
        Admin: "https://example.com/${TOKEN}",
      },
      notes: "Sign in to ${ENVIRONMENT} with ${TOKEN}.",
    };
    const config = join(folder, "offshoot.yaml");
    await writeFile(config, JSON.stringify({ projects: { shop } }));
    const { start } = installation(test);
    const [server, cli] = [await start({ config, server: true }), await start({ config })];
    const name = uniqueName();
    const objects = [
      deployment("web", { image: "missing/web:${TOKEN}", args: ["${TOKEN}", "yes"] }),
      object("v1", "Secret", "login", { stringData: { password: "swordfish" } }),
    ];
    await cli.deploy(name, objects, { project: "shop", branch: "main", parameters: { TOKEN: "hunter2" } }, "ready");

    for (const reader of [server, cli]) {
      await eventually(async () => test.expect((await reader.row(name))?.cause).toContain("missing/web:(hidden)"));
      const detail = await reader.status(name);
      test
        .expect(detail)
        .toMatchObject({ parameters: { TOKEN: "(hidden)" }, notes: `Sign in to ${name} with (hidden).` });
      test.expect(detail.links).toEqual({ Mail: `https://mail-${name}.example.com` });
      test.expect(detail.objects).toContainEqual({ ...web, namespace: name, relation: "owned" });
      const refs = [web, core("Secret", "login"), core("Pod", detail.pods[0]!.name)];
      const live = await Promise.all(
        refs.map(async (ref) => parse((await reader.object(name, ref)).yaml, { version: "1.1" })),
      );
      test
        .expect(live)
        .toMatchObject([
          { kind: "Deployment" },
          { data: { password: "(hidden)" } },
          { spec: { containers: [{ args: ["(hidden)", "yes"] }] } },
        ]);
      test.expect(JSON.stringify([detail, live])).not.toMatch(/hunter2|swordfish|managedFields/);
    }
  });

  it("show and restart nothing that is someone else's", async (test) => {
    const { start, namespace: share } = installation(test);
    const [cli, namespace] = [await start(), await share()];
    const [name, neighbour] = [uniqueName(), uniqueName()];
    await cli.deploy(name, [configMap(), configMap("retaken")], { namespace });
    await cli.deploy(neighbour, [deployment("web")], { namespace }, "ready");
    await kubectl(["-n", namespace, "delete", "configmap", "retaken"]);
    await kubectl(["-n", namespace, "create", "configmap", "retaken"]);

    const pod = core("Pod", (await cli.status(neighbour)).pods[0]!.name);
    const elsewhere = { ...core("ConfigMap", "settings"), namespace: "default" };
    for (const ref of [web, pod, elsewhere, core("ConfigMap", "retaken")]) {
      await test.expect(cli.object(name, ref)).rejects.toMatchObject({ code: "no-such-object" });
      await test.expect(cli.restart(name, ref)).rejects.toMatchObject({ code: "no-such-object" });
    }
    await test
      .expect(cli.restart(name, core("ConfigMap", "settings")))
      .rejects.toMatchObject({ code: "cannot-restart" });
  });

  it("restart one workload, which is no drift and is not undone by the next deploy", async (test) => {
    const server = await installation(test).start({ server: true });
    const name = uniqueName();
    const objects = [deployment("db"), deployment("web")];
    await server.deploy(name, objects, {}, "ready");
    const [db, before] = (await server.status(name)).pods.map((pod) => pod.name);

    await server.restart(name, web);
    await eventually(async () =>
      test.expect(await server.status(name)).toMatchObject({
        status: "ready",
        pods: [{ name: db }, { name: test.expect.not.stringContaining(before!) }],
      }),
    );
    test.expect((await server.drift(name)).items).toEqual([]);
    test
      .expect((await server.deploy(name, objects)).changes.map(({ action }) => action))
      .toEqual(["unchanged", "unchanged"]);
  });
});
