import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const root = join(import.meta.dirname, "../..");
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

/** Why the real node cannot run here. `more` names further programs that must be on PATH. */
export function obstacle(more = []) {
  if (process.platform !== "linux") return "they need Linux";
  if (process.getuid() !== 0) return "they need root";
  const onPath = (name) => PATH.split(delimiter).some((folder) => existsSync(join(folder, name)));
  const missing = [
    ...programs.concat(more).filter((name) => !onPath(name)),
    ...["/bin/busybox", "/usr/lib/cni/bridge"].filter((file) => !existsSync(file)),
  ];
  if (missing.length > 0) return `this machine lacks ${missing.join(", ")}`;
  if (spawnSync("unshare", ["--net", "--mount", "true"]).status !== 0) return "namespaces cannot be made here";
}

export function giveUp(tier, why, required) {
  console.log(`The ${tier} tests ${required ? "cannot run" : "are skipped"}: ${why}. See docs/contributing.md.`);
  process.exit(required ? 1 : 0);
}

/** Node's arguments for the tests of one folder. */
export const vitestIn = (folder) => [
  join(root, "node_modules/vitest/vitest.mjs"),
  "run",
  "--config",
  join(folder, "vitest.config.ts"),
];

/** Runs Node with `args` beside the real node, under `wrapper` if there is one, and exits as it does. */
export function runWithNode(args, wrapper = []) {
  // These tests, and those that run beside them, give way to the node: a starved kubelet reports late.
  const withNode = ["-n", "-10", join(import.meta.dirname, "cluster/with-real-node.sh")];
  const child = spawn("nice", [...withNode, ...wrapper, "nice", process.execPath, ...args], {
    cwd: root,
    env: { ...process.env, PATH },
    stdio: "inherit",
  });
  // The script takes its node down before it ends, and this process waits for that.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
  child.on("exit", (code) => process.exit(code ?? 1));
}
