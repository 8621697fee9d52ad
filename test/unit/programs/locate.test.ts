import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import type { ProgramName } from "@/lib/programs/catalog";
import { locate } from "@/lib/programs/locate";

const sha256 = (content: string | Buffer) => createHash("sha256").update(content).digest("hex");
const saying = (version: string) => `#!/bin/sh\necho '${version}'\n`;
const KUBERNETES = "/dl.k8s.io/release/v1.34.3/bin/linux/arm64";

/** A machine with an empty PATH and cache, and a local server in place of the makers' sites. */
async function machine() {
  const folder = mkdtempSync(join(tmpdir(), "offshoot-programs-"));
  const served = new Map<string, string | Buffer>();
  const requests: string[] = [];
  const cutOff = new Set<string>();
  const server = createServer(({ url = "" }, response) => {
    requests.push(url);
    if (cutOff.has(url)) response.writeHead(200, { "content-length": 1000 }).write("#!", () => response.destroy());
    else response.writeHead(served.has(url) ? 200 : 404).end(served.get(url));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  });

  function write(path: string, content: string) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode: 0o755 });
    return join(folder, path);
  }
  const env = {
    PATH: `${folder}/first:${folder}/second`,
    XDG_CACHE_HOME: join(folder, "cache"),
    OFFSHOOT_DOWNLOAD_MIRROR: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
  } as unknown as NodeJS.ProcessEnv;
  const reported: string[] = [];
  return {
    folder,
    served,
    cutOff,
    requests,
    reported,
    write,
    publish(name: string, content = saying("Kubernetes v1.34.3")) {
      served.set(`${KUBERNETES}/${name}`, content).set(`${KUBERNETES}/${name}.sha256`, sha256(content));
    },
    archive(member: string, content: string) {
      write(`archive/${member}`, content);
      return execFileSync("tar", ["-czf", "-", "-C", join(folder, "archive"), member]);
    },
    cached: () => readdirSync(join(folder, "cache/offshoot/programs/linux-arm64")),
    locate: <Name extends ProgramName>(names: Name[], os = "linux") =>
      locate(names, { env, platform: { os, arch: "arm64" }, report: (line) => reported.push(line) }),
  };
}

describe("finding a program", () => {
  it("takes it from PATH, and fetches nothing", async () => {
    const here = await machine();
    const etcd = here.write("second/etcd", saying("etcd Version: 3.5.1"));
    expect(await here.locate(["etcd"])).toEqual({ etcd });
    expect(here.requests).toEqual([]);
  });

  it.each([
    ["is a shim with nothing behind it", "#!/bin/sh\nexit 126\n", "it does not run"],
    ["is another program", saying("usage: kubectl"), "it does not tell its version"],
    ["is too old", saying("Client Version: v1.20.2"), "it is version 1.20.2, and 1.33 or newer is needed"],
  ])("passes over one on PATH that %s, and says so", async (_, content, reason) => {
    const here = await machine();
    const unusable = here.write("first/kubectl", content);
    here.publish("kubectl");
    expect((await here.locate(["kubectl"])).kubectl).toContain("/cache/offshoot/");
    expect(here.reported).toContain(`${unusable} is not used: ${reason}.`);

    const usable = here.write("second/kubectl", saying("Client Version: v1.33.0"));
    expect(await here.locate(["kubectl"])).toEqual({ kubectl: usable });
  });

  it.each(["micromamba", "mamba", "conda"])("installs from conda-forge alone, in one run of %s", async (manager) => {
    const here = await machine();
    const program = here.write("package/program", saying("v9.9.9"));
    here.write(
      `first/${manager}`,
      `#!/bin/sh\necho "$@" >> ${here.folder}/calls\nmkdir -p "$5/bin"
       for name in etcd kube-apiserver kube-scheduler; do cp ${program} "$5/bin/$name"; done\n`,
    );
    const found = await here.locate(["etcd", "kube-apiserver", "kube-scheduler"]);
    expect(readFileSync(found.etcd, "utf8")).toBe(saying("v9.9.9"));
    expect(await here.locate(["etcd", "kube-apiserver", "kube-scheduler"])).toEqual(found);
    expect(readFileSync(join(here.folder, "calls"), "utf8")).toMatch(
      /^create .* --override-channels --channel conda-forge etcd>=3.4 kubernetes-server=1.34\n$/,
    );
    expect(here.requests).toEqual([]);
  });

  it("downloads when conda fails, and only once", async () => {
    const here = await machine();
    here.write("first/conda", "#!/bin/sh\nexit 1\n");
    here.publish("kube-apiserver");
    const found = await here.locate(["kube-apiserver"]);
    expect(execFileSync(found["kube-apiserver"], { encoding: "utf8" })).toBe("Kubernetes v1.34.3\n");
    expect(await here.locate(["kube-apiserver"])).toEqual(found);
    expect(here.requests).toEqual([`${KUBERNETES}/kube-apiserver.sha256`, `${KUBERNETES}/kube-apiserver`]);
  });

  it.each([
    [
      "etcd",
      "/github.com/etcd-io/etcd/releases/download/v3.6.4",
      "etcd-v3.6.4-linux-arm64.tar.gz",
      "SHA256SUMS",
      "etcd-v3.6.4-linux-arm64/etcd",
    ],
    [
      "helm",
      "/get.helm.sh",
      "helm-v3.19.0-linux-arm64.tar.gz",
      "helm-v3.19.0-linux-arm64.tar.gz.sha256sum",
      "linux-arm64/helm",
    ],
    [
      "kustomize",
      "/github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv5.7.1",
      "kustomize_v5.7.1_linux_arm64.tar.gz",
      "checksums.txt",
      "kustomize",
    ],
  ] as const)("unpacks %s from its makers' archive", async (name, release, file, sums, member) => {
    const here = await machine();
    const archive = here.archive(member, saying("v9.9.9"));
    here.served.set(`${release}/${file}`, archive);
    here.served.set(`${release}/${sums}`, `${sha256("other")}  other.tar.gz\n${sha256(archive)}  ${file}\n`);
    expect(execFileSync((await here.locate([name]))[name], { encoding: "utf8" })).toBe("v9.9.9\n");
  });

  it("never runs or keeps a download whose checksum is wrong", async () => {
    const here = await machine();
    here.publish("kubectl");
    here.served.set(`${KUBERNETES}/kubectl`, `${saying("v1.34.3")}touch ${here.folder}/ran\n`);
    await expect(here.locate(["kubectl"])).rejects.toThrow(/the checksum of kubectl is \w+, but \w+ is published/);
    expect(here.cached()).toEqual([]);
    expect(readdirSync(here.folder)).not.toContain("ran");
  });

  it("does not take a sign-in page for a checksum", async () => {
    const here = await machine();
    here.publish("kubectl");
    here.served.set(`${KUBERNETES}/kubectl.sha256`, "<html>Sign in to this network</html>");
    await expect(here.locate(["kubectl"])).rejects.toThrow("has no checksum for kubectl");
  });

  it("keeps nothing of a download that breaks off, and succeeds the next time", async () => {
    const here = await machine();
    here.publish("kubectl");
    here.cutOff.add(`${KUBERNETES}/kubectl`);
    await expect(here.locate(["kubectl"])).rejects.toMatchObject({ code: "program-unavailable" });
    expect(here.cached()).toEqual([]);
    here.cutOff.clear();
    await here.locate(["kubectl"]);
    expect(here.cached()).toEqual(["kubectl-1.33+"]);
  });

  it("gives a whole program to each of several that fetch at once", async () => {
    const here = await machine();
    const content = `${saying("v1.34.3")}#${"x".repeat(2_000_000)}\n`;
    here.publish("kubectl", content);
    const fetchAndRead = async () => sha256(readFileSync((await here.locate(["kubectl"])).kubectl));
    expect(await Promise.all([1, 2, 3, 4].map(fetchAndRead))).toEqual(Array(4).fill(sha256(content)));
    expect(here.cached()).toEqual(["kubectl-1.33+"]);
  });

  it("says why each way failed on a system that Kubernetes has no servers for", async () => {
    const here = await machine();
    here.write("first/micromamba", "#!/bin/sh\necho 'nothing provides kubernetes-server' >&2\nexit 1\n");
    await expect(here.locate(["kube-apiserver"], "darwin")).rejects.toThrow(
      /nothing provides kubernetes-server\. There is no download of kube-apiserver for darwin\.$/,
    );
    expect(here.requests).toEqual([]);
  });
});
