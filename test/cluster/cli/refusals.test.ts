import { createServer, type AddressInfo } from "node:net";
import { describe, it } from "vitest";
import { kubectl } from "@/test/support/kubectl";
import { configMap, documents, user } from "./harness";

const kubeconfigFor = (cluster: object, token: string) =>
  JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "test",
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user: { token } }],
  });

async function closedPort() {
  const server = createServer();
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const { port } = server.address() as AddressInfo;
  await new Promise((closed) => server.close(closed));
  return port;
}

describe.concurrent("the command line refuses with exit code 2, a cause and a fix", () => {
  it.for([
    [["deploy", "a", "--replce"], /Unknown option '--replce'.*Did you mean --replace/],
    [["depoly"], /Did you mean deploy/],
    [["deploy", "a", "--timeout", "10"], /--timeout.*a number and a unit/],
    [["deploy", "a", "--commit", ""], /--commit.*empty/],
    [["deploy", "a", "--set", "NOT_EXPORTED"], /NOT_EXPORTED, which is not set/],
    [["deploy", "--project", "shop"], /Add --branch/],
    [["status"], /No environment is named.* offshoot status NAME/],
    [["teardown", "a"], /Add --yes/],
  ] as [string[], RegExp][])("for %j", async ([args, said], context) => {
    const { error, blockers, problems } = await user(context).json(2, args);
    context.expect(`${error.message} ${error.fix}`).toMatch(said);
    context.expect(blockers).toEqual([{ ...error, evidence: [] }]);
    context.expect(problems).toEqual(blockers);
  });

  it("for a bad offshoot.yaml, naming each line", async (context) => {
    const { write, run } = user(context);
    write("offshoot.yaml", "projects:\n  shop:\n    source: {directory: .}\n    lables: {}\n    ttl: soon\n");
    const { stdout, stderr } = await run(2, ["plan", "--project", "shop", "--branch", "main"]);
    context.expect(stderr).toMatch(/offshoot.yaml:4.*Did you mean "labels".*offshoot.yaml:5/s);
    context.expect(stdout).toBe("");
  });

  it("for a missing kubeconfig", async (context) => {
    const { env, run } = user(context);
    env.KUBECONFIG = "no-such-kubeconfig";
    context.expect((await run(2, ["list"])).stderr).toMatch(/no-such-kubeconfig.*Fix: /s);
  });

  it("for a cluster or a server that does not answer", async (context) => {
    const { env, write, run } = user(context);
    const address = `127.0.0.1:${await closedPort()}`;
    const said = new RegExp(`${address}.*Fix: `, "s");
    env.KUBECONFIG = write("kubeconfig", kubeconfigFor({ server: `https://${address}` }, "token"));
    context.expect((await run(2, ["deploy", "a", "-f", "-"], documents(configMap("a")))).stderr).toMatch(said);
    context.expect((await run(2, ["list"])).stderr).toMatch(said);
    Object.assign(env, { OFFSHOOT_SERVER: `http://${address}`, OFFSHOOT_TOKEN: "token" });
    context.expect((await run(2, ["list"])).stderr).toMatch(said);
  });

  it("for a missing right, and changes nothing", async (context) => {
    const { name, control, env, write, json } = user(context);
    await kubectl(["create", "namespace", control]);
    await kubectl(["-n", control, "create", "serviceaccount", "nobody"]);
    const token = (await kubectl(["-n", control, "create", "token", "nobody"])).trim();
    const { clusters } = JSON.parse(await kubectl(["config", "view", "--flatten", "--minify", "-o", "json"]));
    env.KUBECONFIG = write("kubeconfig", kubeconfigFor(clusters[0].cluster, token));
    const { blockers } = await json(2, ["deploy", name, "-f", "-"], documents(configMap("a")));
    context.expect(JSON.stringify(blockers)).toContain("nobody");
    context.expect(blockers[0].fix).toMatch(/role/i);
    context.expect(await kubectl(["get", "namespace", name, "--ignore-not-found"])).toBe("");
  });
});

it("prints its help and its version", async (context) => {
  const { run, json } = user(context);
  context.expect((await run(0, [])).stdout).toMatch(/^ {2}teardown {2,}Delete/m);
  context.expect((await json(0, ["deploy", "--help"])).help).toContain("Examples:\n  offshoot deploy");
  context.expect((await run(0, ["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});
