import { createHash } from "node:crypto";
import { mkdtemp, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { LRUCache } from "lru-cache";
import { allowAddress, isUnder, withoutCredentials } from "@/lib/manifests/addresses";
import { Unrenderable } from "@/lib/manifests/boundary";
import type { Workspace } from "@/lib/manifests/workspace";
import type { Dependency } from "./chart";

export interface ChartRepository {
  url: string;
  /** The alias by which a chart's dependency may name this repository, as `@name`. */
  name?: string;
  username?: string;
  usernameEnv?: string;
  passwordEnv?: string;
  /** An absolute path. It is read at each use, since a password such as ECR's lasts only hours. */
  passwordFile?: string;
  /** An OCI registry without TLS. */
  plainHttp?: boolean;
}

interface Login {
  username: string;
  password: string;
}

/** Fetching runs nothing of a branch's, and needs these to get out of a company's network. */
const networkVariables = /^((https?|no)_proxy|SSL_CERT_(FILE|DIR))$/i;

/** A preview and its deploy fetch once between them, and get the same version of a range. */
const KEPT_MS = 5 * 60_000;
const KEPT_BYTES = 64 * 2 ** 20;
const archives = new LRUCache<string, Buffer>({
  ttl: KEPT_MS,
  maxSize: KEPT_BYTES,
  sizeCalculation: (archive) => archive.length || 1,
});

function refuse({ file, line }: Dependency, code: string, message: string, fix: string): never {
  throw new Unrenderable({ code, message, fix }, file, line);
}

function repositoryFor(dependency: Dependency, listed: readonly ChartRepository[]): ChartRepository {
  const { name, repository } = dependency;
  const alias = /^(?:@|alias:)(.+)$/.exec(repository)?.[1];
  const [found] = listed
    .filter((each) =>
      alias ? each.name === alias : /^(https?|oci):\/\/[^?#]*$/.test(repository) && isUnder(repository, each.url),
    )
    .sort((a, b) => b.url.length - a.url.length);
  if (found) return { ...found, url: (alias ? found.url : repository).replace(/\/+$/, "") };
  const message = `The dependency ${name} comes from ${withoutCredentials(repository)}, which is not among the repositories that may be fetched.`;
  const fix = "Add it to the project's helm.repositories, or pass --allow-address, or commit the chart to charts/.";
  const complaint = { code: "address-not-allowed", message, fix, allow: allowAddress(repository) };
  throw new Unrenderable(complaint, dependency.file, dependency.line);
}

async function loginFor(dependency: Dependency, repository: ChartRepository): Promise<Login | undefined> {
  const { url, username = "", usernameEnv, passwordEnv, passwordFile } = repository;
  const missing = (place: string, state: string, fix: string): never =>
    refuse(dependency, "missing-credentials", `${place} should hold a credential for ${url}, and ${state}.`, fix);
  const fromVariable = (variable: string): string =>
    process.env[variable]?.trim() || missing(variable, "is not set", "Set it where Offshoot runs.");
  const fromFile = async (file: string): Promise<string> => {
    const fix = "Write the password into it where Offshoot runs, or correct passwordFile.";
    const text = await readFile(file, "utf8").catch((error: NodeJS.ErrnoException) =>
      missing(file, `cannot be read (${error.code})`, fix),
    );
    return text.trim() || missing(file, "is empty", fix);
  };
  const password = passwordFile ? await fromFile(passwordFile) : passwordEnv && fromVariable(passwordEnv);
  return password ? { username: usernameEnv ? fromVariable(usernameEnv) : username, password } : undefined;
}

/** The key under which Helm looks for a registry's login. Docker Hub's is the address of its first API. */
function registryKey(url: string): string {
  const { host } = new URL(url);
  return /^((registry-1|index)\.)?docker\.io$/i.test(host) ? "https://index.docker.io/v1/" : host;
}

function failed(dependency: Dependency, url: string, output: string, login: Login | undefined): never {
  const lines = output
    .trim()
    .split("\n")
    .filter((line) => !/^(Hang tight|\.\.\.Unable|Error: failed to update the f)/.test(line));
  const said = lines.map((line) => line.trim().replace(/^Error: /, "")).join(" ");
  const words = login ? said.replaceAll(login.password, "(hidden)") : said;
  const start = `The dependency ${dependency.name} ${dependency.version} could not be fetched from ${url}`;
  if (/\b40[13] [A-Z]|status code 40[13]|unauthorized|denied|credential/i.test(said)) {
    const why = login ? "refused the credentials" : "asks for credentials";
    refuse(
      dependency,
      "fetch-failed",
      `${start}, which ${why}.`,
      "Check username, and passwordEnv or passwordFile, in the project's helm.repositories.",
    );
  }
  return refuse(
    dependency,
    "fetch-failed",
    `${start}: ${words.slice(0, 500)}`,
    "Check the address, the chart's name and its version.",
  );
}

/** Helm does not read Node's variable. Its own takes the place of the usual authorities, so the file has those too. */
async function extraAuthorities(workspace: Workspace): Promise<{ SSL_CERT_FILE?: string }> {
  const { NODE_EXTRA_CA_CERTS: extra, SSL_CERT_FILE: own } = process.env;
  if (!extra) return {};
  // Node also goes on without a file that it cannot read.
  const files = await Promise.all([own, extra].map((path) => (path ? readFile(path, "utf8").catch(() => "") : "")));
  const bundle = [...(own ? [] : rootCertificates), ...files].join("\n");
  return { SSL_CERT_FILE: await workspace.write(join("fetch", "authorities.pem"), bundle) };
}

/** A dependency's archive, through Helm. Credentials go in a file, since any user can read a program's arguments. */
export async function fetchDependency(
  workspace: Workspace,
  dependency: Dependency,
  listed: readonly ChartRepository[],
): Promise<Buffer> {
  const { name, version } = dependency;
  const repository = repositoryFor(dependency, listed);
  const { url, plainHttp } = repository;
  if (!/^\w[\w.-]*$/.test(name) || /[^ -~]/.test(version)) {
    refuse(
      dependency,
      "bad-chart",
      `${JSON.stringify(`${name} ${version}`)} is not a chart's name and version.`,
      "Correct the dependency.",
    );
  }
  const login = await loginFor(dependency, repository);
  const key = createHash("sha256")
    .update(JSON.stringify([url, name, version, login]))
    .digest("hex");
  const earlier = archives.get(key);
  if (earlier) return earlier;

  const isOci = url.startsWith("oci:");
  const place = createHash("sha256").update(url).digest("hex");
  const auth = login && Buffer.from(`${login.username}:${login.password}`).toString("base64");
  const settings = isOci
    ? { auths: auth ? { [registryKey(url)]: { auth } } : {} }
    : { repositories: [{ name: "listed", url, ...login }] };
  const cache = join(workspace.folder, "fetch", place);
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([variable]) => networkVariables.test(variable))),
    ...(await extraAuthorities(workspace)),
    [isOci ? "HELM_REGISTRY_CONFIG" : "HELM_REPOSITORY_CONFIG"]: await workspace.write(
      join("fetch", place, "settings.json"),
      JSON.stringify(settings),
    ),
    HELM_REPOSITORY_CACHE: cache,
  };
  const helm = async (...args: string[]): Promise<void> => {
    const { code, stdout, stderr } = await workspace.run(args, env);
    // Helm 3 reports a repository that it could not read, and ends well all the same.
    if (code !== 0 || stdout.includes("Unable to get an update"))
      failed(dependency, url, `${stdout}\n${stderr}`, login);
  };
  if (!isOci && !(await readdir(cache)).includes("listed-index.yaml")) await helm("repo", "update");
  const destination = await mkdtemp(join(cache, "chart-"));
  const flags = [
    `--destination=${destination}`,
    `--version=${version}`,
    ...(isOci && plainHttp ? ["--plain-http"] : []),
  ];
  await helm("pull", `${isOci ? url : "listed"}/${name}`, ...flags);
  const [file = ""] = await readdir(destination);
  const archive = await readFile(join(destination, file));
  archives.set(key, archive);
  return archive;
}
