import { expect, test } from "vitest";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { run } from "@/lib/operations/begin";
import { Projects } from "@/lib/config/projects";
import { actionsOf } from "@/test/support/environment";
import { kubectl } from "@/test/support/kubectl";
import { configMap, deployment, object } from "@/test/support/objects";
import { project } from "./project";

test.concurrent("of simultaneous launches, exactly as many get in as there is room for", async (testing) => {
  const { context, deploy } = await project(testing, { caps: { environments: 2 } }, [configMap("a")]);
  const ends = await Promise.allSettled(["a", "b", "c", "d", "e"].map((branch) => deploy(branch)));
  const refusals = ends.flatMap((end) => (end.status === "rejected" ? end.reason.problems[0].code : []));
  expect(refusals).toEqual(["cap-reached", "cap-reached", "cap-reached"]);
  const spaces = await kubectl([
    "get",
    "namespaces",
    "-l",
    `offshoot.dev/control=${context.store.namespace}`,
    "-o",
    "name",
  ]);
  expect(spaces.trim().split("\n")).toHaveLength(2);
});

test.concurrent("a launch over a person's cap says what could go, and a teardown makes room", async (testing) => {
  const { context, clock, request, deploy } = await project(testing, { caps: { perPerson: 2 } }, [configMap("a")]);
  const old = (await deploy("old")).environment;
  clock.time += 3 * 86_400_000;
  const fresh = (await deploy("fresh")).environment;

  expect((await planDeploy(context, request("third"))).blockers).toMatchObject([
    {
      message: expect.stringMatching(/^tester has 2 environments of .*, and the cap is 2 for each person\.$/),
      evidence: [`${old}: old, owned by tester, not used for 3 days`, expect.stringContaining(fresh)],
    },
  ]);
  await expect(deploy("third")).rejects.toMatchObject({ code: "blocked", fix: expect.stringContaining(old) });
  await deploy("fresh");
  await deploy("theirs", { name: "another" });
  await run(context, { type: "teardown", name: old }, "applied");
  expect((await deploy("third")).status).toBe("ready");
});

test.concurrent(
  "policies bind the first pod, cannot be overridden, and outlast a deploy with no configuration",
  async (testing) => {
    const policies = {
      resourceQuota: { hard: { "requests.cpu": 2, pods: 10 } },
      limitRange: { limits: [{ type: "Container", defaultRequest: { cpu: "50m" } }] },
      networkPolicy: { ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 8080 }, { port: "http" }] }] },
    };
    const { context, request, deploy } = await project(testing, { policies }, [deployment("web")]);
    const { environment: name, status } = await deploy("a");
    const read = async (...what: string[]) => JSON.parse(await kubectl(["-n", name, "get", ...what, "-o", "json"]));
    expect(status).toBe("ready");
    expect((await read("pods")).items[0].spec.containers[0].resources.requests).toEqual({ cpu: "50m" });
    expect((await read("quota/offshoot-policy")).spec.hard).toEqual({ "requests.cpu": "2", pods: "10" });
    expect((await read("networkpolicy/offshoot-policy")).spec).toMatchObject(policies.networkPolicy);

    const network = (label: string, spec: object) =>
      object("networking.k8s.io/v1", "NetworkPolicy", label, { spec: { podSelector: {}, ...spec } });
    const overriding = [
      object("v1", "ResourceQuota", "offshoot-policy", { spec: { hard: { pods: "999" } } }),
      network("open", { ingress: [{}] }),
      network("closed", {}),
    ];
    const { blockers } = await planDeploy(context, request("a", overriding));
    expect(blockers.map(({ code, object }) => `${code} ${object}`)).toEqual([
      "overrides-policy ResourceQuota/offshoot-policy",
      "overrides-policy NetworkPolicy/open",
    ]);

    const bare = await planDeploy({ ...context, projects: await Projects.load() }, { name });
    expect(Object.values(actionsOf(bare))).toEqual(["unchanged", "unchanged", "unchanged", "unchanged"]);
  },
);
