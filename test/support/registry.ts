import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash, randomUUID, sign, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { eventually } from "./kubectl";

/** Debian's package of the distribution project's registry, which CI installs. */
export const hasRegistry = spawnSync("docker-registry", ["--version"]).status === 0;

export const LOGIN = btoa("ci:registry-password");

const digestOf = (text: string) => `sha256:${createHash("sha256").update(text).digest("hex")}`;

/** A server on loopback that notes each request's path and Authorization header. */
export async function startListener(answer: RequestListener) {
  const requests: { url: string; authorization?: string }[] = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url!, authorization: request.headers.authorization });
    answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, requests, stop: () => void server.close().closeAllConnections() };
}

/** Grants everything to `LOGIN`, and to anybody the right to pull what is below public/. */
async function startTokenService(folder: string) {
  const [key, certificate] = [join(folder, "key.pem"), join(folder, "certificate.pem")];
  const subject = ["-subj", "/CN=tokens", "-keyout", key, "-out", certificate];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject], { stdio: "ignore" });
  const x5c = [new X509Certificate(readFileSync(certificate)).raw.toString("base64")];
  function issue(name: string, actions: string[], audience: string | null = "registry") {
    const claims = { iss: "tokens", aud: audience, exp: Math.floor(Date.now() / 1000) + 600 };
    const signed = [
      { alg: "RS256", x5c },
      { ...claims, access: [{ type: "repository", name, actions }] },
    ]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    return `${signed}.${sign("sha256", Buffer.from(signed), readFileSync(key)).toString("base64url")}`;
  }
  const listener = await startListener(({ url, headers: { authorization } }, response) => {
    if (authorization && authorization !== `Basic ${LOGIN}`) return void response.writeHead(401).end();
    const query = new URL(url!, "http://tokens").searchParams;
    const name = query.get("scope")?.split(":")[1] ?? "";
    const actions = authorization || name.startsWith("public/") ? ["pull"] : [];
    response.end(JSON.stringify({ token: issue(name, actions, query.get("service")) }));
  });
  const config = { realm: `http://${listener.host}/token`, service: "registry", issuer: "tokens" };
  return { ...listener, issue, config: { token: { ...config, rootcertbundle: certificate } } };
}

/** The real registry on a free port of loopback. */
export async function startRegistry(authentication: "none" | "basic" | "token") {
  const folder = mkdtempSync(join(tmpdir(), "offshoot-registry-"));
  const tokens = authentication === "token" ? await startTokenService(folder) : undefined;
  const htpasswd = { realm: "registry", path: join(folder, "htpasswd") };
  writeFileSync(htpasswd.path, `ci:${hashSync("registry-password", 4)}\n`);
  const config = {
    version: "0.1",
    storage: { inmemory: {}, delete: { enabled: true } },
    http: { addr: "127.0.0.1:0" },
    auth: tokens?.config ?? (authentication === "basic" ? { htpasswd } : undefined),
  };
  writeFileSync(join(folder, "config.yml"), JSON.stringify(config));
  const child = spawn("docker-registry", ["serve", join(folder, "config.yml")], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (log += text));
  const host = await eventually(async () => /listening on ([\d.:]+)/.exec(log)?.[1] ?? Promise.reject(new Error(log)));

  async function call(method: string, name: string, path: string, body?: string, type = "application/octet-stream") {
    const authorization = tokens ? `Bearer ${tokens.issue(name, ["pull", "push", "delete", "*"])}` : `Basic ${LOGIN}`;
    const url = new URL(path, `http://${host}/v2/${name}/`);
    const response = await fetch(url, { method, body, headers: { authorization, "content-type": type } });
    if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${await response.text()}`);
    return response;
  }
  async function put(name: string, tag: string, mediaType: string, content: object) {
    const text = JSON.stringify({ schemaVersion: 2, mediaType, ...content });
    await call("PUT", name, `manifests/${tag}`, text, mediaType);
    return { mediaType, digest: digestOf(text), size: text.length };
  }

  return {
    host,
    tokens,
    /** Pushes a new image without layers as `name:tag`, and gives its digest. */
    async push(reference: string, { index = false } = {}) {
      const [name = "", tag = ""] = reference.split(":");
      const blob = JSON.stringify({ architecture: "amd64", os: "linux", author: randomUUID() });
      const upload = (await call("POST", name, "blobs/uploads/")).headers.get("location");
      await call("PUT", name, `${upload}&digest=${digestOf(blob)}`, blob);
      const config = {
        mediaType: "application/vnd.oci.image.config.v1+json",
        digest: digestOf(blob),
        size: blob.length,
      };
      const type = "application/vnd.oci.image.manifest.v1+json";
      const image = await put(name, index ? "amd64" : tag, type, { config, layers: [] });
      if (!index) return image.digest;
      const manifests = [{ ...image, platform: { architecture: "amd64", os: "linux" } }];
      return (await put(name, tag, "application/vnd.oci.image.index.v1+json", { manifests })).digest;
    },
    remove: (name: string, digest: string) => call("DELETE", name, `manifests/${digest}`),
    stop() {
      child.kill();
      tokens?.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type TestRegistry = Awaited<ReturnType<typeof startRegistry>>;

/** A pull Secret with one login for each of these keys. */
export const pullSecret = (name: string, keys: string[], auth = LOGIN) => ({
  apiVersion: "v1",
  kind: "Secret",
  type: "kubernetes.io/dockerconfigjson",
  metadata: { name },
  data: {
    ".dockerconfigjson": btoa(JSON.stringify({ auths: Object.fromEntries(keys.map((key) => [key, { auth }])) })),
  },
});
