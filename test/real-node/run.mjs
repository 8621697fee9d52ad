// The tests that need pods to really run.
//   node test/real-node/run.mjs [--required] [VITEST ARGUMENT...]   skips where it cannot run, unless --required
//   node test/real-node/run.mjs --record [CASE...]                  records the fixtures of test/unit/rollout
import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { buildSync } from "esbuild";

const here = import.meta.dirname;
const root = join(here, "../..");
const PATH = [process.env.PATH, "/usr/sbin", "/sbin"].join(delimiter);
const programs = [
  "etcd",
  "kube-apiserver",
  "kube-controller-manager",
  "kube-scheduler",
  "kubelet",
  "kubectl",
  "containerd",
  "ctr",
  "runc",
  "ip",
  "iptables",
  "unshare",
  "openssl",
  "dpkg",
];

function obstacle() {
  if (process.platform !== "linux") return "they need Linux";
  if (process.getuid() !== 0) return "they need root";
  const missing = [
    ...programs.filter((name) => !PATH.split(delimiter).some((folder) => existsSync(join(folder, name)))),
    ...["/bin/busybox", "/usr/lib/cni/bridge"].filter((file) => !existsSync(file)),
  ];
  if (missing.length > 0) return `this machine lacks ${missing.join(", ")}`;
  if (spawnSync("unshare", ["--net", "--mount", "true"]).status !== 0) return "namespaces cannot be made here";
}

function recorder() {
  const outfile = join(root, "node_modules/.cache/offshoot/record.mjs");
  const define = { "import.meta.dirname": JSON.stringify(here) };
  const entryPoints = [join(here, "record.ts")];
  buildSync({ entryPoints, outfile, define, bundle: true, packages: "external", platform: "node", format: "esm" });
  return [outfile];
}

const flags = process.argv.slice(2);
const rest = flags.filter((flag) => flag !== "--required" && flag !== "--record");
const why = obstacle();
if (why) {
  const required = flags.includes("--required") || flags.includes("--record");
  console.log(`The real-node tests ${required ? "cannot run" : "are skipped"}: ${why}. See docs/contributing.md.`);
  process.exit(required ? 1 : 0);
}

const command = flags.includes("--record")
  ? recorder()
  : [join(root, "node_modules/vitest/vitest.mjs"), "run", "--config", join(here, "vitest.config.ts")];
// These tests, and those that run beside them, give way to the node: a starved kubelet reports late.
const withNode = ["-n", "-10", join(here, "cluster/with-real-node.sh")];
const child = spawn("nice", [...withNode, "nice", process.execPath, ...command, ...rest], {
  cwd: root,
  env: { ...process.env, PATH },
  stdio: "inherit",
});
// The script takes its node down before it ends, and this process waits for that.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code) => process.exit(code ?? 1));
