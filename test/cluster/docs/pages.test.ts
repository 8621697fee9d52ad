import { describe, expect, it, type TestContext } from "vitest";
import { pages, runnableBlocks } from "@/test/support/manual";
import { reader } from "./reader";

type Story = (me: Awaited<ReturnType<typeof reader>>, expect: TestContext["expect"]) => Promise<unknown>;

/** What a page takes as given, and what its commands must have done. Any other page's need only succeed. */
const stories: Record<string, Story> = {
  "docs/moving-over.md": async ({ type, follow, get, serve, env, own }, expect) => {
    await type(`kubectl apply -n review -f deploy/
      sed 's/\${ENVIRONMENT}/review-2/g; s/\${DATASET}/full/' templates/* | kubectl apply -n review -f -
      kubectl -n review create configmap forgotten; kubectl -n review label configmap forgotten app=review-2
      kubectl create namespace shop-old; kubectl apply -n shop-old -f deploy/
      helm install shop ./chart -n review --set image.tag=7`);
    const kept = () =>
      Promise.all([
        ...["configmap/settings", "deployment/web", "job/seed"].map((what) => get(what, ".metadata.uid")),
        get("secret/login", ".data.password"),
        get("deployment/web", ".spec.template.spec.containers[0].image"),
      ]);
    const before = await kept();
    expect(before).not.toContain("");

    await follow("offshoot.dev/keep");
    const holder = (what: string) => get(what, ".metadata.labels.offshoot\\.dev/environment");
    expect([await holder("configmap/settings"), await holder("deployment/web")]).toEqual([
      own("review-1"),
      own("shop"),
    ]);
    expect([await get("configmap/data-review-2", ".data.set"), await get("configmap/forgotten", ".kind")]).toEqual([
      "small",
      "",
    ]);
    expect(await type("helm list -n review -o json")).toContain("[]");
    Object.assign(env, await serve().then(({ origin, token }) => ({ OFFSHOOT_SERVER: origin, OFFSHOOT_TOKEN: token })));
    expect(await type("offshoot redeploy shop-old")).toContain("is ready");

    await follow();
    expect(await holder("deployment/web")).toBe("");
    expect(await kept()).toEqual(before);
  },

  "docs/testing.md": async ({ type, follow }, expect) => {
    await type("offshoot deploy review-1 -f deploy/; offshoot deploy shop-main -f deploy/");
    expect(await follow()).toContain("Testing checkout");
  },

  "docs/clean-up.md": async ({ type, follow, get }, expect) => {
    await type("kubectl -n review create service clusterip review-fix-login-nwgixo --tcp=80");
    expect(await follow()).toContain("fix-login-nwgixo");
    expect(await get("service/review-fix-login-nwgixo", ".kind")).toBe("Service");
  },

  "docs/usage.md": async ({ type, follow, own }, expect) => {
    await type("offshoot deploy review-0 -f deploy/ --namespace review; offshoot teardown review-0 --yes");
    await follow();
    const [header, ...rows] = (await type("cat removed.csv")).trim().split(/[\r\n]+/);
    expect(header).toContain("actor,action,environment");
    expect(rows).toEqual([expect.stringMatching(`,teardown,${own("review-0")},.*,deleted,`)]);
  },

  "docs/pipelines.md": async ({ type, follow, serve, env, own }, expect) => {
    const { origin, token } = await serve();
    const [commit] = /[0-9a-f]{40}/.exec(await type("git rev-parse HEAD"))!;
    Object.assign(env, {
      OFFSHOOT_SERVER: origin,
      OFFSHOOT_TOKEN: token,
      GITHUB_STEP_SUMMARY: "summary.md",
      GITLAB_CI: "true",
      CI_COMMIT_REF_NAME: "fix/login",
      CI_COMMIT_SHA: commit,
    });
    expect(await follow()).toMatch(new RegExp(`${own("shop")}-fix-login\\S* is gone`));
  },

  "docs/http-api.md": async ({ follow, serve, env }, expect) => {
    env.OFFSHOOT_ADMIN_TOKEN = (await serve()).token;
    expect(await follow()).toContain('"status":"ready"');
  },

  "docs/configuration.md": async ({ type, follow }, expect) => {
    await type("rm offshoot.yaml; git remote add origin https://gitlab.example.com/acme/shop.git");
    await follow();
    expect(await type("cat offshoot.yaml")).toContain("gitlab.example.com/acme/");
  },

  "docs/sign-in.md": async ({ follow }, expect) => expect(await follow()).toMatch(/offshoot_\w+/),
};

// The demo's own test follows Getting started.
const followed = pages.filter((page) => page !== "docs/getting-started.md" && runnableBlocks(page).length > 0);

describe.concurrent("the commands work as they are written", () => {
  for (const page of followed) {
    it(`in ${page}`, async (context) => {
      const me = await reader(context, page);
      await (stories[page] ?? (({ follow }) => follow()))(me, context.expect);
    });
  }

  it("and one that fails, even in a pipe, fails its page", async (context) => {
    const { type } = await reader(context, "README.md");
    await expect(type("offshoot status nobody | cat\ntrue")).rejects.toThrow("ended with 2");
  });
});
