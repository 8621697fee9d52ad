import { execFile } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { folder } from "@/test/unit/projects/fixtures";
import { REGISTRY } from "./lab";

const project = join(import.meta.dirname, "../../..");
const output = async (program: string, ...args: string[]) => (await promisify(execFile)(program, args)).stdout.trim();

/** A static program has none, and ldd then fails. */
async function librariesOf(program: string): Promise<string[]> {
  return (await output("ldd", program).catch(() => "")).match(/\/\S+(?= \(0x)/g) ?? [];
}

/**
 * Pushes an image that is laid out as deploy/Dockerfile's is, from dist/ and this machine's Node, Git and Helm on top of
 * BusyBox. Gives its repository.
 */
export async function pushOwnImage(tag: string, helm: string): Promise<string> {
  const root = folder({});
  const place = (path: string) => (mkdirSync(dirname(join(root, path)), { recursive: true }), join(root, path));
  const copy = (from: string, to = from) => cpSync(realpathSync(from), place(to), { recursive: true });

  const gitPrograms = await output("/usr/bin/git", "--exec-path");
  const programs = {
    "/usr/local/bin/node": process.execPath,
    "/usr/local/bin/helm": helm,
    "/usr/bin/git": "/usr/bin/git",
    [`${gitPrograms}/git-remote-https`]: `${gitPrograms}/git-remote-https`,
  };
  for (const [path, program] of Object.entries(programs)) {
    copy(program, path);
    for (const library of await librariesOf(program)) copy(library);
  }
  copy(join(project, "dist"), "/opt/offshoot/dist");
  copy(join(project, "package.json"), "/opt/offshoot/package.json");
  symlinkSync("/usr/bin/git", place(`${gitPrograms}/git`));
  symlinkSync("/bin/busybox", place("/usr/bin/env"));
  symlinkSync("/opt/offshoot/dist/cli.js", place("/usr/local/bin/offshoot"));
  writeFileSync(place("/etc/passwd"), "node:x:1000:1000::/home/node:/bin/sh\n");
  mkdirSync(place("/etc/ssl/certs"));
  chmodSync(root, 0o755);

  const layer = join(folder({}), "layer.tar");
  await output("tar", "-C", root, "--owner=0", "--group=0", "--mode=go+rX", "-cf", layer, ".");
  const repository = `${REGISTRY}/offshoot`;
  const settings = [
    "--entrypoint=offshoot",
    "--user=1000:1000",
    "--workdir=/etc/offshoot",
    "--env=PATH=/usr/local/bin:/usr/bin:/bin",
  ];
  await output(
    "crane",
    "mutate",
    `${REGISTRY}/base/busybox:1`,
    "--append",
    layer,
    ...settings,
    "-t",
    `${repository}:${tag}`,
  );
  return repository;
}
