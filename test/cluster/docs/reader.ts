import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TestContext } from "vitest";
import { locate } from "@/lib/programs/locate";
import { chartText } from "@/test/support/charts";
import { kubectl, uniqueName } from "@/test/support/kubectl";
import { runnableBlocks } from "@/test/support/manual";
import { annotated, configMap, deployment, job, secret } from "@/test/support/objects";
import { startServer } from "@/test/support/server";
import { typeIn } from "@/test/support/shell";

const json = JSON.stringify;
const probed = { readinessProbe: { tcpSocket: { port: 80 } } };
const labelled = (target: any) => ({ ...target, metadata: { ...target.metadata, labels: { app: "${ENVIRONMENT}" } } });

/** The repository that the pages speak of. */
const files = {
  "deploy/settings.json": json(configMap("settings")),
  "templates/data.json": json(labelled(configMap("data-${ENVIRONMENT}", { set: "${DATASET}" }))),
  "overlays/review/kustomization.yaml": "configMapGenerator: [{name: built, literals: [key=value]}]",
  "review.yaml": "greeting: hello",
  "chart/Chart.yaml": chartText("app"),
  "chart/values.yaml": 'image: {tag: "1"}\ngreeting: none',
  "chart/templates/web.yaml": json(deployment("web", { image: "web:{{ .Values.image.tag }}", ...probed })),
  "chart/templates/login.yaml": json(secret("login", { password: "{{ randAlphaNum 16 }}" })),
  "chart/templates/seed.yaml": json(annotated(job("seed"), { "helm.sh/hook": "post-install" })),
  "offshoot.yaml": `projects:
  shop: {source: {git: .}, manifests: deploy, parameters: {DATASET: {default: small}}}
discover: [{namespace: review, groupBy: app, match: "review-*", project: shop}]`,
};

/** Somebody with that repository and a control namespace of their own. */
export async function reader({ onTestFinished }: TestContext, page: string) {
  const folder = mkdtempSync(join(tmpdir(), "offshoot-manual-"));
  const id = uniqueName("").slice(1, 7);
  // The tests share a cluster, so the pages' names get a suffix.
  const own = (text: string) => text.replace(/\b(shop|review|my-app)\b/g, `$1${id}`);
  const { helm } = await locate(["helm"], { report: console.log });
  const cwd = join(folder, "repository");
  const env: Record<string, string> = {
    OFFSHOOT_NAMESPACE: `control${id}`,
    PATH: `${process.env.PATH}:${dirname(helm)}`,
  };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, own(path))), { recursive: true });
    writeFileSync(join(cwd, own(path)), own(text));
  }
  onTestFinished(async () => {
    const namespaces = (await kubectl(["get", "namespaces", "-o", "name"])).split("\n");
    const made = namespaces.filter((name) => name.includes(id));
    if (made.length > 0) await kubectl(["delete", "--wait=false", "--ignore-not-found", ...made]);
    rmSync(folder, { recursive: true, force: true });
  });

  const type = (script: string) => typeIn(own(script), { cwd, env });
  await type(`git init -q -b main; git add .
    git -c user.name=developer -c user.email=developer@example.com -c commit.gpgsign=false commit -qm Start
    git branch fix/login; kubectl create namespace review`);
  const blocks = runnableBlocks(page);
  return {
    own,
    env,
    type,
    /** Runs the page's blocks, up to the one that has this text or else to the end. */
    follow(until?: string) {
      const end = until === undefined ? blocks.length : blocks.findIndex((block) => block.includes(until));
      if (end < 0) throw new Error(`No block of ${page} has "${until}".`);
      const script = blocks.splice(0, end).join("\n");
      return type(script.replaceAll("http://127.0.0.1:3000", env.ORIGIN ?? ""));
    },
    get: async (what: string, path: string) =>
      kubectl(["-n", own("review"), "get", own(what), "--ignore-not-found", "-o", `jsonpath={${path}}`]),
    async serve() {
      const server = await startServer({ cwd, env: { OFFSHOOT_NAMESPACE: env.OFFSHOOT_NAMESPACE! } });
      onTestFinished(async () => void (await server.stop()));
      env.ORIGIN = server.origin;
      return server;
    },
  };
}
