import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { apiPath, type Resource } from "@/lib/kube/discovery";
import { statusOf } from "@/lib/kube/errors";
import { stringifyExact } from "@/lib/kube/json";
import { groupOf, type KubeObject, type ObjectType } from "@/lib/kube/object";
import { limits } from "@/lib/model/limits";
import type { ObjectRef } from "@/lib/model/plan";
import type { Cluster } from "@/lib/kube/cluster";
import { itemsAt, textAt } from "@/lib/kube/path";
import { readDataFiles } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import type { YamlContext } from "@/lib/manifests/ledger";
import { CALLBACK_API, callbackKinds, type CallbackKind } from "./generators";
import { withSubcharts, type Chart } from "./chart";

/** What a chart sees as `.Capabilities`. */
export interface Capabilities {
  /** The API server's answer at /version. */
  version: { gitVersion: string };
  resources: Resource[];
}

/** Helm installs crds/ before it renders. Without them a chart's second render would differ from its first. */
async function definedBy(top: Chart, reading: YamlContext): Promise<Resource[]> {
  const files = [...withSubcharts(top)].flatMap(({ shown, files }) =>
    [...files]
      .filter(([path]) => /^crds\/.*\.(ya?ml|json)$/.test(path))
      .map(([path, content]) => ({ path: join(shown, path), text: decodeText(content) })),
  );
  return (await readDataFiles(files, reading))
    .flatMap(({ value }) => {
      const kind = textAt(value, ["spec", "names", "kind"]) ?? "";
      return itemsAt(value, ["spec", "versions"]).map(({ name }) => ({
        apiVersion: `${textAt(value, ["spec", "group"])}/${String(name)}`,
        kind,
        plural: textAt(value, ["spec", "names", "plural"]) ?? kind.toLowerCase(),
        namespaced: textAt(value, ["spec", "scope"]) !== "Cluster",
        verbs: ["get", "list"],
      }));
    })
    .filter(({ apiVersion, kind }) => /^[\w.-]+\/[\w.-]+ \w+$/.test(`${apiVersion} ${kind}`));
}

export async function capabilitiesFor(cluster: Cluster, chart: Chart, reading: YamlContext): Promise<Capabilities> {
  const [version, resources] = await Promise.all([
    cluster.request<Capabilities["version"]>({ path: "/version" }),
    cluster.discovery.served(),
  ]);
  return { version, resources: [...resources, ...(await definedBy(chart, reading))] };
}

/** Helm 3 takes its capabilities from these flags. Helm 4 asks the API proxy. */
export function capabilityFlags({ version, resources }: Capabilities): string[] {
  const apis = new Set(resources.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  return [`--kube-version=${version.gitVersion}`, ...[...apis].sort().map((api) => `--api-versions=${api}`)];
}

/** Answers a chart's calls of `lookup`. */
export interface Lookups {
  get(ref: ObjectRef): Promise<KubeObject | undefined>;
  /** Lists all namespaces if none is given. */
  list(type: ObjectType, namespace?: string): Promise<KubeObject[]>;
}

export interface ProxyBackend {
  capabilities: Capabilities;
  lookups: Lookups;
  callback(kind: CallbackKind, message: unknown): object;
}

const callbackResources = callbackKinds.map((kind): Resource => ({
  apiVersion: CALLBACK_API,
  kind,
  plural: kind.toLowerCase(),
  namespaced: false,
  verbs: ["get"],
}));

/** The answers to Helm's discovery, by path. The callbacks' group is in no list, so `.Capabilities` does not have it. */
function discoveryDocuments({ version, resources }: Capabilities): Map<string, object> {
  const served = [...new Set(resources.map(({ apiVersion }) => apiVersion))];
  const groups = [...new Set(served.map(groupOf))].filter(Boolean).map((name) => {
    const versions = served
      .filter((apiVersion) => groupOf(apiVersion) === name)
      .map((groupVersion) => ({ groupVersion, version: groupVersion.slice(name.length + 1) }));
    return { name, versions, preferredVersion: versions[0] };
  });
  const lists = [...served, CALLBACK_API].map((groupVersion): [string, object] => {
    const listed = [...resources, ...callbackResources]
      .filter(({ apiVersion }) => apiVersion === groupVersion)
      .map(({ plural, kind, namespaced, verbs }) => ({ name: plural, singularName: "", kind, namespaced, verbs }));
    return [apiPath(groupVersion), { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources: listed }];
  });
  return new Map([
    ["/version", version],
    ["/api", { kind: "APIVersions", versions: ["v1"] }],
    ["/apis", { kind: "APIGroupList", apiVersion: "v1", groups }],
    ...lists,
  ]);
}

const objectPath = /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/;

async function read({ capabilities, lookups, callback }: ProxyBackend, path: string): Promise<object | undefined> {
  const [, core, grouped, inNamespace, plural, named] = objectPath.exec(path) ?? [];
  const apiVersion = core ?? grouped;
  const [namespace, name] = [inNamespace, named].map((part) => part && decodeURIComponent(part));
  const asked = apiVersion === CALLBACK_API && callbackKinds.find((kind) => kind.toLowerCase() === plural);
  if (asked && name)
    return { apiVersion, kind: asked, ...callback(asked, JSON.parse(Buffer.from(name, "base64url").toString())) };
  const resource = capabilities.resources.find((each) => each.apiVersion === apiVersion && each.plural === plural);
  if (!resource) return undefined;
  const type = { apiVersion: resource.apiVersion, kind: resource.kind };
  if (!name) return { apiVersion, kind: `${type.kind}List`, metadata: {}, items: await lookups.list(type, namespace) };
  return resource.namespaced === Boolean(namespace) ? lookups.get({ ...type, namespace, name }) : undefined;
}

function failure(code: number, reason: string | undefined, message: string): [number, object] {
  return [code, { kind: "Status", apiVersion: "v1", status: "Failure", code, reason, message }];
}

/**
 * Runs `work` with a read-only API server on loopback, at an address that cannot be guessed. It forwards no request:
 * each is answered from `backend`. If the backend fails other than by a missing right, that error is thrown.
 */
export async function withApiProxy<T>(backend: ProxyBackend, work: (kubeconfig: string) => Promise<T>): Promise<T> {
  const prefix = `/${randomUUID()}`;
  const documents = discoveryDocuments(backend.capabilities);
  const errors: unknown[] = [];
  const answer = async (method = "", url = ""): Promise<[number, object]> => {
    if (method !== "GET" || !url.startsWith(`${prefix}/`)) return failure(403, "Forbidden", "This proxy only reads.");
    const [path = ""] = url.slice(prefix.length).split("?");
    try {
      const found = documents.get(path) ?? (await read(backend, path));
      return found ? [200, found] : failure(404, "NotFound", "the server could not find the requested resource");
    } catch (error) {
      const status = statusOf(error);
      if (status && [400, 403, 405].includes(status.code)) return failure(status.code, status.reason, status.message);
      errors.push(error);
      return failure(500, "InternalError", "The lookup failed.");
    }
  };
  // A callback's message is in its address.
  const server = createServer({ maxHeaderSize: limits.manifestBytes }, async (request, response) => {
    const [code, body] = await answer(request.method, request.url);
    response.writeHead(code, { "content-type": "application/json" }).end(stringifyExact(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}` };
    const kubeconfig = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "proxy", cluster }],
      contexts: [{ name: "proxy", context: { cluster: "proxy" } }],
      "current-context": "proxy",
    };
    return await work(JSON.stringify(kubeconfig));
  } catch (error) {
    throw errors[0] ?? error;
  } finally {
    server.close().closeAllConnections();
  }
}
