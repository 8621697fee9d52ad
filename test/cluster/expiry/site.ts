import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { TestContext } from "vitest";
import { connect } from "@/lib/kube/cluster";
import { parseDuration } from "@/lib/model/duration";
import type { PassResult } from "@/lib/model/expiry";
import { Projects } from "@/lib/config/projects";
import { directOffshoot } from "@/lib/service/offshoot";
import { Store } from "@/lib/store/store";
import { TestEnvironment, testContext } from "@/test/support/environment";
import { kubectl, uniqueName } from "@/test/support/kubectl";
import { configMap } from "@/test/support/objects";

/** An installation of its own, whose clock the test moves. Its environments share a namespace, to go quickly. */
export async function openSite({ onTestFinished }: TestContext, expiry: object = {}) {
  const [namespace, control] = [uniqueName("expiry"), uniqueName("control")];
  const folder = mkdtempSync(join(tmpdir(), "offshoot-expiry-"));
  const config = join(folder, "offshoot.yaml");
  writeFileSync(config, JSON.stringify({ expiry }));
  await kubectl(["create", "namespace", namespace]);
  onTestFinished(async () => {
    rmSync(folder, { recursive: true });
    await kubectl(["delete", "namespace", namespace, control, "--wait=false", "--ignore-not-found"]);
  });

  let offset = 0;
  const clock = { now: () => Date.now() + offset };
  const [cluster, projects] = [connect(), await Projects.load(config)];
  const newContext = () => testContext({ cluster, store: new Store(cluster, control), projects, clock });
  const context = newContext();
  return {
    namespace,
    control,
    config,
    clock,
    context,
    offshoot: directOffshoot(context, context.actor, context.signal),
    /** Another process, or another person. */
    as: (name: string) => directOffshoot(newContext(), { name }, context.signal),
    forward: (duration: string) => void (offset += parseDuration(duration)),
    back: (duration: string) => void (offset -= parseDuration(duration)),
    async launch(ttl: string | undefined, more: object[] = [], branch?: string) {
      const app = await new TestEnvironment(context).share(namespace);
      await app.deploy([configMap(app.name), ...more], {}, { ttl, branch });
      return app;
    },
    /** The environments whose objects kubectl finds. */
    async present() {
      const names = await kubectl(["get", "configmaps", "-n", namespace, "-l", "offshoot.dev/id", "-o", "name"]);
      return names.match(/(?<=\/).+/g) ?? [];
    },
  };
}

/** `{ "review-1": "teardown done" }` */
export const resultsOf = ({ items }: PassResult) =>
  Object.fromEntries(items.map(({ name, action, outcome }) => [name, `${action} ${outcome}`]));

/** Stands in for Slack, at the address in `variable`. */
export async function openWebhook({ onTestFinished }: TestContext) {
  const variable = uniqueName("HOOK").replace("-", "_");
  const webhook = { variable, status: 200, messages: [] as { text: string }[] };
  const server = createServer(async (request, response) => {
    const message = (await json(request)) as { text: string };
    if (webhook.status === 200) webhook.messages.push(message);
    response.writeHead(webhook.status).end("ok");
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  process.env[variable] = `http://127.0.0.1:${(server.address() as AddressInfo).port}/services/hidden-part`;
  onTestFinished(() => void server.close());
  return webhook;
}
