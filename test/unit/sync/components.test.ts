import { expect, test } from "vitest";
import { ForgeConfig } from "@/lib/config/forge";
import { stepsOf, workOf } from "@/lib/controllers/branches/steps";
import type { BranchFacts, ComponentFacts } from "@/lib/controllers/rules/branch-facts";
import { blankNote } from "@/lib/store/branch-note";

const now = Date.parse("2030-01-02T00:00:00Z");
const config = ForgeConfig.parse({ type: "gitlab", tokenEnv: "T", launch: "merge-requests" });
const own = { branch: "b", origin: "branch" } as const;
const fallback = { branch: "main", origin: "fallback" } as const;
const pipeline = (state: "built" | "building" | "none") => ({ pipeline: { state, url: null } });
const pushed = (commit: string, state: "built" | "building" | "none" = "built") => ({
  commit,
  head: commit,
  ...pipeline(state),
});
const request = (state: string) => ({ number: 1, reference: "!1", repository: "web", state, labels: [], endedAt: now });
const merged = { note: { requests: [request("merged")], ended: { commit: "w1", endedAt: now } } };
const opened = { note: { requests: [request("open")] } };
const gone = { tip: undefined, gone: true };
const keeper = { by: "tester", reason: "Testing", since: "" };

/** The environment runs the branch of `web` and the fallback of `api`. `record: null` is none at all. */
interface Case {
  record?: object | null;
  web?: Partial<ComponentFacts>;
  api?: Partial<ComponentFacts>;
  inWeb?: any;
  inApi?: any;
}

function factsOf({ record, web, api, inWeb, inApi }: Case): BranchFacts {
  const running = [
    { name: "web", ...own, commit: "w1" },
    { name: "api", ...fallback, commit: "a1" },
  ];
  const tips = running.map((each, index) => ({
    ...each,
    repository: each.name,
    head: each.commit,
    deployOn: config.deployOn,
    ...[web, api][index],
  }));
  const repository = (name: string, { note, ...rest }: any = {}) => ({
    answered: true,
    ...rest,
    note: { ...blankNote("shop", "b", name), ...note },
  });
  const repositories = [
    repository("source", gone),
    repository("web", { tip: "w1", gone: false, ...inWeb }),
    repository("api", { ...gone, ...inApi }),
  ];
  const head: any = {
    id: "1",
    name: "env",
    project: "shop",
    branch: "b",
    intent: "running",
    createdAt: "2030-01-01T00:00:00Z",
    operations: [],
    components: running,
    ...record,
  };
  const records = record === null ? [] : [head];
  return {
    ...repositories[0],
    config,
    name: "env",
    records,
    repositories,
    components: new Map([["env", tips]]),
    hinted: false,
    now,
  };
}

const deploys = (commits: object, background = false) => ({ type: "deploy", commits, background });
const waits = (reason: string, repository: string) => ({ type: "wait", pending: { reason, repository } });
const none = { type: "none" };

test.each<[string, Case, object]>([
  ["nothing is done while no branch moves", {}, none],
  [
    "a built push leaves an unbuilt one alone",
    { web: pushed("w2"), api: { ...own, ...pushed("a2", "building") } },
    deploys({ web: "w2" }),
  ],
  ["an unbuilt push waits", { web: pushed("w2", "building") }, waits("pipeline", "web")],
  [
    "a repository without a pipeline need not",
    { web: { ...pushed("w2", "none"), deployOn: "push" } },
    deploys({ web: "w2" }),
  ],
  ["a fallback is followed in the background", { api: pushed("a2") }, deploys({ api: "a2" }, true)],
  ["not by what is asleep", { api: pushed("a2"), record: { intent: "sleeping" } }, none],
  ["nor by what is held", { api: pushed("a2"), record: { hold: { ...keeper, until: "2031-01-01T00:00:00Z" } } }, none],
  ["a push to its own branch wakes it", { web: pushed("w2"), record: { intent: "sleeping" } }, deploys({ web: "w2" })],
  ["a push beside a component's paths deploys nothing", { api: { ...pushed("a2"), commit: "a1" } }, none],
  [
    "a rollback stays while another repository moves",
    { web: pushed("w2"), api: pushed("a2"), record: { following: { componentsPassedOver: { web: "w2" } } } },
    deploys({ api: "a2" }, true),
  ],
  [
    "a repository that is away blocks a push",
    { web: pushed("w2"), inApi: { answered: false, gone: false } },
    waits("blocked", "web"),
  ],
  ["and has not lost its branch", { inWeb: gone, inApi: { answered: false, gone: false } }, none],
  [
    "a merge falls back while another repository has the branch",
    { inWeb: merged, inApi: { tip: "a1", gone: false }, web: { ...fallback, ...pushed("w3") } },
    deploys({ web: "w3" }, true),
  ],
  ["the last merge tears down", { inWeb: merged }, { type: "teardown", reason: "web!1 was merged" }],
  [
    "unless the branch was pushed to since",
    { inWeb: { ...merged, tip: "w2" }, web: pushed("w2") },
    deploys({ web: "w2" }),
  ],
  [
    "a pin keeps the code of a deleted branch",
    { inWeb: gone, web: { ...fallback, ...pushed("w3") }, record: { pin: keeper } },
    none,
  ],
  [
    "a tag is no deleted branch",
    { inWeb: gone, record: { components: [{ name: "web", ...own, commit: "w1", fixed: true }] } },
    none,
  ],
  [
    "a launch takes a fallback that has no pipeline",
    { record: null, inWeb: opened, web: pipeline("built"), api: pipeline("none") },
    deploys({ web: "w1", api: "a1" }),
  ],
  [
    "and waits for one that is being built",
    { record: null, inWeb: opened, web: pipeline("built"), api: pipeline("building") },
    waits("pipeline", "api"),
  ],
  [
    "a push waits for the pipeline of a component that was added to the project",
    {
      web: pushed("w2"),
      api: { ...own, ...pushed("a2", "building") },
      record: { components: [{ name: "web", ...own, commit: "w1" }] },
    },
    waits("pipeline", "api"),
  ],
  ["what was torn down stays gone without a new commit", { record: { intent: "deleted" }, inWeb: opened }, none],
  ["a fork's commit waits for approval", { web: { branch: "fork:web:1", ...pushed("w2") } }, waits("approval", "web")],
])("%s", (_name, given, expected) => {
  const steps = stepsOf(factsOf(given));
  expect(steps).toMatchObject([expected]);
  if ("commits" in expected) expect(steps[0]).toHaveProperty("commits", expected.commits);
});

test("only a fallback's commits wait for their turn", () => {
  const work = (given: Case) => workOf(factsOf(given), stepsOf(factsOf(given)), []);
  expect([work({ api: pushed("a2") }), work({ web: pushed("w2") })]).toEqual(["gradually", "now"]);
});
