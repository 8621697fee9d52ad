import { describe, it, type TestContext } from "vitest";
import type { DeployRequest } from "@/lib/model/request";
import { documents } from "@/test/cluster/cli/harness";
import type { Exchange } from "@/test/support/fault-proxy";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMap, service } from "@/test/support/objects";
import { deploy, isAbout, site } from "./site";

const objects = (value: string) => [configMap("a", { value }), configMap("b"), service("web")];
const request = (name: string, value: string): DeployRequest => ({
  name,
  project: "own",
  files: [{ path: "app.yaml", text: documents(...objects(value)) }],
});

function describeRequest({ method, path, isWrite }: Exchange, name: string): string {
  const object = path.replace(/^.*\/namespaces\/[^/]+\/?/, "").replace(name, "NAME") || "namespace";
  return `${method === "PATCH" && !isWrite ? "dry run" : method} ${object}`;
}

/**
 * Answers no request about an environment until all of its round have come, so work that waits for one more answer
 * than `rounds` has, or for any other request, never ends.
 */
async function lockstep(test: TestContext) {
  const at = await site(test);
  const name = uniqueName();
  let rounds: string[][] | undefined;
  let held: { key: string; exchange: Exchange }[] = [];
  /** The index may make one of the same reads, which must not use up the turn. */
  let reads: string[] = [];
  const proxy = await at.proxy((exchange) => {
    const isRenewal = exchange.method === "PUT" && exchange.path.includes("/leases/");
    const counts = isAbout(exchange, name) || exchange.path.endsWith("/offshoot-keys");
    if (!rounds || !counts || isRenewal || exchange.isWatch || isAbout(exchange, "offshoot-activity"))
      return exchange.pass();
    const key = describeRequest(exchange, name);
    if (reads.includes(key)) return exchange.pass();
    held.push({ key, exchange });
    if (!rounds[0]?.every((key) => held.some((one) => one.key === key))) return;
    const round = rounds.shift()!;
    reads.push(...round.filter((each) => each.startsWith("GET")));
    for (const one of held) if (round.includes(one.key)) one.exchange.pass();
    held = held.filter(({ key }) => !round.includes(key));
  });
  const { client } = await at.server(proxy.kubeconfig);
  async function inRounds<Value>(wanted: string[][], work: () => Promise<Value>): Promise<Value> {
    [rounds, reads] = [wanted, []];
    let ended = false;
    const working = work().finally(() => (ended = true));
    working.catch(() => {});
    await eventually(() => {
      const message = `Came: ${held.map(({ key }) => key)}. Awaited: ${rounds?.[0]}`;
      test.expect(ended, message).toBe(true);
    });
    test.expect(rounds).toEqual([]);
    rounds = undefined;
    for (const { exchange } of held.splice(0)) exchange.pass();
    return working;
  }
  return { name, client, inRounds };
}

describe.concurrent("a server that remembers an environment", () => {
  it("previews a change in two rounds of requests, and deploys it in five", async (test) => {
    const { name, client, inRounds } = await lockstep(test);
    const run = (value: string) => client.run({ type: "deploy", request: request(name, value) }, { wait: "ready" });
    // The second finds which objects need no dry run.
    for (const value of ["1", "2"]) test.expect((await run(value)).status).toBe("ready");
    const live = ["GET secrets/offshoot-keys", "GET namespace", "GET configmaps", "GET services/web"];
    // The pods are listed for a warning about the Service.
    const planning = ["dry run configmaps/a", "GET pods"];
    const stored = ["GET configmaps/offshoot-env-NAME", "GET secrets/offshoot-rev-NAME.2.0"];

    const plan = await inRounds([[...live, ...stored], planning], () => client.plan(request(name, "3")));
    const deployed = await inRounds(
      [
        ["POST leases", ...live],
        [...stored, ...planning, "POST secrets"],
        ["PUT configmaps/offshoot-env-NAME"],
        ["PATCH configmaps/a"],
        ["PUT configmaps/offshoot-env-NAME"],
      ],
      () =>
        client.run({ type: "deploy", request: { ...request(name, "3"), digest: plan.digest } }, { wait: "applied" }),
    );
    test.expect(deployed).toMatchObject({ revision: 3, problems: [] });
  });

  it("plans from what another process has done since, and leaves no revision of a guess or a refusal", async (test) => {
    const at = await site(test);
    const name = uniqueName();
    const [one, other] = [await at.engine(), await at.engine()];
    const run = (engine: typeof one, ...list: object[]) => engine.run(deploy(name, list), { wait: "applied" });
    const revisions = async () => (await at.stored()).revisions(name);
    await run(one, configMap("a"));
    await run(other, configMap("a"), configMap("theirs"));
    test.expect((await run(one, configMap("a", { value: "2" }))).revision).toBe(3);
    test.expect((await at.live()).map(({ metadata }) => metadata.name)).toEqual(["a"]);
    test.expect((await other.store.revisions.read((await other.store.read(name))!, 2))?.manifests).toHaveLength(2);

    // The same name and another environment, whose first revision has the number of none that is remembered.
    await other.run({ type: "teardown", name }, { wait: "ready" });
    await run(other, configMap("anew"));
    const preview = await one.plan({ name, revision: 1 });
    test.expect(preview.changes).toMatchObject([{ name: "anew", action: "unchanged" }]);
    await kubectl(["-n", at.shared, "delete", "configmap", "anew"]);
    test.expect((await one.plan({ name, revision: 1 })).changes).toMatchObject([{ action: "create" }]);

    await test.expect(run(one, configMap("bad", { "not a key": "" }))).rejects.toMatchObject({ code: "blocked" });
    test.expect(await revisions()).toBe(1);
    await other.run({ type: "teardown", name }, { wait: "ready" });
    test.expect([(await run(one, configMap("last"))).revision, await revisions()]).toEqual([1, 1]);
  });
});
