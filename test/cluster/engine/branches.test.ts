import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { run } from "@/lib/operations/begin";
import { Projects } from "@/lib/config/projects";
import { actionsOf, testContext, TestEnvironment } from "@/test/support/environment";
import { LocalForge } from "@/test/support/forge/local-forge";
import { kubectl } from "@/test/support/kubectl";
import { configMapText } from "@/test/support/manifests";

const named = (branch: string) => `apiVersion: v1
kind: ConfigMap
metadata:
  name: \${ENVIRONMENT}
  labels: {slug: "\${BRANCH_SLUG}"}
data:
  branch: ${branch}
`;

const forge = await LocalForge.start("gitlab", {
  "folder/app.yaml": named("${BRANCH}"),
  "folder/more.yaml": configMapText("${ENVIRONMENT}-more"),
  "overlay/app.yaml": named("${BRANCH}"),
  "overlay/kustomization.yaml": "resources: [app.yaml]\n",
  "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
  "chart/values.yaml": "branch: ${BRANCH}\nslug: ${BRANCH_SLUG}\nname: ${ENVIRONMENT}\n",
  "chart/templates/app.yaml": named("{{ quote .Values.branch }}")
    .replace("${ENVIRONMENT}", "{{ .Values.name }}")
    .replace("${BRANCH_SLUG}", "{{ .Values.slug }}"),
});
const forms = ["folder", "overlay", "chart"];
const cache = join(forge.folder, "cache");
const app = new TestEnvironment();

beforeAll(async () => {
  vi.stubEnv("XDG_CACHE_HOME", cache);
  const { namespace } = await app.share();
  const projects = forms.map((form) => [form, { source: { git: forge.git }, manifests: form, namespace }]);
  const config = join(forge.folder, "offshoot.yaml");
  writeFileSync(config, JSON.stringify({ projects: Object.fromEntries(projects) }));
  app.context = testContext({ projects: await Projects.load(config) });
});
afterAll(async () => {
  vi.unstubAllEnvs();
  forge.close();
  await kubectl(["delete", "namespace", app.namespace, "--wait=false"]);
});

test.for(forms)("a branch's name reaches the %s as text, also one that has an empty slug", async (project) => {
  for (const [branch, slug] of [
    ["功能/登录", ""],
    [`It's"#1"{{.x}}`, "it-s--1----x"],
  ] as const) {
    forge.run(["update-ref", `refs/heads/${branch}`, "main"]);
    const { environment } = await run(app.context, { type: "deploy", request: { project, branch } }, "applied");
    expect(await app.get(`configmap/${environment}`)).toMatchObject({
      metadata: { labels: { slug } },
      data: { branch },
    });
  }
});

test("a cache that is deleted while a commit is being read drops no object from the plan", async () => {
  const { projects } = app.context;
  const checkout = projects.checkout.bind(projects);
  const plan = () => planDeploy(app.context, { name: "thinned", project: "folder", branch: "main" });
  const losing =
    (part: string): typeof checkout =>
    async (...wanted) => {
      const found = await checkout(...wanted);
      rmSync(join(found.folder, part), { recursive: true });
      return found;
    };
  const spy = vi.spyOn(projects, "checkout");
  spy.mockImplementationOnce(losing("folder/more.yaml")).mockImplementationOnce(losing("."));
  expect(actionsOf(await plan())).toEqual({ "ConfigMap/thinned": "create", "ConfigMap/thinned-more": "create" });
  spy.mockImplementation(losing("folder/more.yaml"));
  await expect(plan()).rejects.toMatchObject({ class: "unavailable", code: "git-failed" });
  spy.mockRestore();
});

test("a server takes a fork's commit only as the fork's, and any other commit by its id", async () => {
  const plan = (branch: string, commit?: string) =>
    planDeploy({ ...app.context, served: true }, { project: "folder", branch, commit });
  const { request } = forge.open("patch", { fork: true });
  const older = request.commit;
  const head = forge.pushToFork(request).request.commit;
  for (const commit of [head, older]) {
    expect(await plan("fork:1", commit)).toMatchObject({ needsApproval: true });
    await expect(plan("main", commit)).rejects.toMatchObject({ code: "fork-commit" });
    await expect(plan(commit.slice(0, 8))).rejects.toMatchObject({ code: "fork-commit" });
  }

  const [passed, forcedAway] = [forge.push("own").commit, forge.push("own").commit];
  await plan("own");
  forge.run(["update-ref", "refs/heads/own", passed]);
  forge.open(forge.push("own").branch);
  await plan("own");
  forge.run(["tag", "accepted", older]);
  for (const commit of [passed, forcedAway, older]) expect(await plan("own", commit)).toMatchObject({ commit });
});
