import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, test, type TestContext } from "vitest";
import manifest from "@/package.json";
import { startDemo } from "@/test/support/demo";
import { startServer } from "@/test/support/server";

const root = join(import.meta.dirname, "..", "..");
const outside = mkdtempSync(join(tmpdir(), "offshoot-package-"));
afterAll(() => rmSync(outside, { recursive: true, force: true, maxRetries: 5 }));

// A user's shell has nothing of the checkout, which `npm test` puts into these.
for (const name of Object.keys(process.env)) {
  if (/^(npm_(package_|lifecycle_|config_(local_|global_)?prefix)|NODE_(PATH|ENV)$)/.test(name))
    delete process.env[name];
}
process.env.PATH = process.env
  .PATH!.split(delimiter)
  .filter((folder) => !folder.startsWith(root))
  .join(delimiter);

async function run(program: string, args: string[], cwd = outside, env: object = {}) {
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 1 << 26 };
  return (await promisify(execFile)(program, args, options)).stdout;
}

/** Gives the prefix. These are the commands of docs/running-for-a-team.md. */
async function install(name: string, ...args: string[]) {
  const prefix = join(outside, name);
  await run("npm", ["install", "--global", "--prefix", prefix, "--no-audit", "--no-fund", ...args]);
  return prefix;
}

function filesOf(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  return names.map((name) => `${name} ${statSync(join(folder, name)).mtimeMs}`);
}

async function tryOut({ expect, onTestFinished }: TestContext, prefix: string, node: string) {
  const installed = join(prefix, "lib", "node_modules", "offshoot");
  const before = filesOf(installed);
  expect(["lib", "app", "scripts", "node_modules"].filter((name) => existsSync(join(installed, name)))).toEqual([]);
  const work = mkdtempSync(join(outside, "work-"));
  const [bin, cwd] = [join(work, "bin"), join(work, "blog")];
  mkdirSync(join(cwd, "k8s"), { recursive: true });
  // The command's first line finds Node on PATH.
  mkdirSync(bin);
  symlinkSync(node, join(bin, "node"));
  const PATH = bin + delimiter + process.env.PATH;
  const offshoot = join(prefix, "bin", "offshoot");

  const demo = await startDemo({ command: [offshoot, "demo"], cwd: work, env: { PATH } });
  onTestFinished(async () => void (await demo.stop()));
  const env = { PATH, KUBECONFIG: demo.kubeconfig, OFFSHOOT_NAMESPACE: "packaged" };
  const cli = (...args: string[]) => run(offshoot, args, cwd, env);
  writeFileSync(join(cwd, "k8s", "settings.yaml"), "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n");
  expect((await cli("--version")).trim()).toBe(manifest.version);
  await cli("init");
  expect(await cli("doctor")).toContain("1 project: blog");
  const deployed = JSON.parse(await cli("deploy", "--project", "blog", "--branch", "main", "-o", "json"));
  expect(deployed.status).toBe("ready");
  expect(await demo.kubectl("get", "configmaps", "-n", deployed.namespace, "-o", "name")).toContain("/settings");
  const server = await startServer({ command: [offshoot], cwd, env });
  onTestFinished(async () => void (await server.stop()));

  for (const [link, shown] of [
    [demo.address, "shop"],
    [server.link, deployed.environment],
  ]) {
    const cookie = (await fetch(link, { redirect: "manual" })).headers.getSetCookie()[0]!.split(";")[0]!;
    const page = await (await fetch(new URL("/", link), { headers: { cookie } })).text();
    expect(page).toContain(shown);
    const files = new Set(page.match(/\/(_next\/static|icons)\/[^"\\]+\.(js|css|woff2|svg)/g));
    const answers = await Promise.all([...files].map(async (file) => (await fetch(new URL(file, link))).status));
    expect(new Set(answers)).toEqual(new Set([200]));
  }
  expect(await server.stop()).toBe(0);
  expect(filesOf(installed), "it writes nothing beside itself, so the root file system may be read-only").toEqual(
    before,
  );
}

let fromTarball: string;
beforeAll(async () => {
  const [{ filename }] = JSON.parse(await run("npm", ["pack", "--json", "--pack-destination", outside], root));
  fromTarball = await install("from-tarball", "--offline", join(outside, filename));
});

test.concurrent("from a Git URL, demo, serve and deploy work", async (context) => {
  // The files as they are now, committed or not.
  const repository = join(outside, "offshoot.git");
  await run("git", ["init", "--quiet", "--bare", repository]);
  const settings = ["user.name=developer", "user.email=developer@example.com", "commit.gpgsign=false"];
  const git = ["--git-dir", repository, "--work-tree", root, ...settings.flatMap((each) => ["-c", each])];
  await run("git", [...git, "add", "--all"], root);
  await run("git", [...git, "commit", "--quiet", "--no-verify", "--message", "Offshoot"], root);
  const prefix = await install("from-git", "--prefer-offline", `git+${pathToFileURL(repository)}`);
  await tryOut(context, prefix, process.execPath);
});

test.concurrent("from the tarball, they work with nothing to fetch or build", (context) =>
  tryOut(context, fromTarball, process.execPath),
);

test.concurrent("they work on Node 24", async (context) => {
  const node = process.env.OFFSHOOT_TEST_NODE_24 ?? process.execPath;
  context.expect(await run(node, ["--version"]), "run `npm test -- package`, which fetches it").toMatch(/^v24\./);
  await tryOut(context, fromTarball, node);
});
