import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { AGGREGATED, type Resource } from "@/lib/kube/discovery";
import { statusOf } from "@/lib/kube/errors";
import { stringifyExact } from "@/lib/kube/json";
import { isCustom } from "@/lib/kube/kinds";
import { groupOf, type KubeObject, type ObjectType } from "@/lib/kube/object";
import { limits } from "@/lib/model/limits";
import type { ObjectRef } from "@/lib/model/plan";
import type { ChartCapabilities } from "./capabilities";
import { CALLBACK_API, callbackKinds, type CallbackKind } from "./generators";

/** Answers a chart's calls of `lookup`. */
export interface Lookups {
  get(ref: ObjectRef): Promise<KubeObject | undefined>;
  /** Lists all namespaces if none is given. */
  list(type: ObjectType, namespace?: string): Promise<KubeObject[]>;
}

export interface ProxyBackend {
  capabilities: ChartCapabilities;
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

/** Groups with all their kinds, so that Helm does not ask for each. The callbacks' group is in no such list. */
function aggregated(resources: Resource[]): object {
  const distinct = (of: (resource: Resource) => string, among: Resource[]): [string, Resource[]][] =>
    [...new Set(among.map(of))].map((key) => [key, among.filter((resource) => of(resource) === key)]);
  const items = distinct(({ apiVersion }) => groupOf(apiVersion), resources).map(([group, ofGroup]) => ({
    metadata: { name: group },
    versions: distinct(({ apiVersion }) => apiVersion.replace(/^.*\//, ""), ofGroup).map(([version, kinds]) => ({
      version,
      resources: kinds.map(({ plural, kind, namespaced, verbs }) => ({
        resource: plural,
        responseKind: { group, version, kind },
        scope: namespaced ? "Namespaced" : "Cluster",
        verbs,
      })),
    })),
  }));
  return { kind: "APIGroupDiscoveryList", apiVersion: "apidiscovery.k8s.io/v2", items };
}

/** The kinds that are built in change only with the cluster's version, and a CRD may come at any time. */
async function kindsOf({ given, current }: ChartCapabilities, apiVersion: string): Promise<Resource[]> {
  if (apiVersion === CALLBACK_API) return callbackResources;
  const among = (all: Resource[]): Resource[] => all.filter((resource) => resource.apiVersion === apiVersion);
  const known = among(given.resources);
  return known.length > 0 && !known.some(isCustom) ? known : among((await current()).resources);
}

const isGroupList = (path: string): boolean => path === "/api" || path === "/apis";
const apiPath = /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?)?$/;

async function read({ capabilities, lookups, callback }: ProxyBackend, path: string): Promise<object | undefined> {
  const { version, resources: all } = capabilities.given;
  if (path === "/version") return version;
  if (isGroupList(path)) return aggregated(all.filter(({ apiVersion }) => (apiVersion === "v1") === (path === "/api")));
  const [, core, grouped, inNamespace, plural, named] = apiPath.exec(path) ?? [];
  const apiVersion = core ?? grouped;
  const kinds = apiVersion ? await kindsOf(capabilities, apiVersion) : [];
  if (!plural && kinds.length > 0) {
    const resources = kinds.map(({ plural: name, kind, namespaced, verbs }) => ({
      name,
      singularName: "",
      kind,
      namespaced,
      verbs,
    }));
    return { kind: "APIResourceList", apiVersion: "v1", groupVersion: apiVersion, resources };
  }
  const [namespace, name] = [inNamespace, named].map((part) => part && decodeURIComponent(part));
  const asked = apiVersion === CALLBACK_API && callbackKinds.find((kind) => kind.toLowerCase() === plural);
  if (asked && name)
    return { apiVersion, kind: asked, ...callback(asked, JSON.parse(Buffer.from(name, "base64url").toString())) };
  const resource = kinds.find((each) => each.plural === plural);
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
  const errors: unknown[] = [];
  const answer = async (method = "", url = ""): Promise<[code: number, body: object, type?: string]> => {
    if (method !== "GET" || !url.startsWith(`${prefix}/`)) return failure(403, "Forbidden", "This proxy only reads.");
    const [path = ""] = url.slice(prefix.length).split("?");
    try {
      const found = await read(backend, path);
      return found
        ? [200, found, isGroupList(path) ? AGGREGATED : undefined]
        : failure(404, "NotFound", "the server could not find the requested resource");
    } catch (error) {
      const status = statusOf(error);
      if (status && [400, 403, 405].includes(status.code)) return failure(status.code, status.reason, status.message);
      errors.push(error);
      return failure(500, "InternalError", "The lookup failed.");
    }
  };
  // A callback's message is in its address.
  const server = createServer({ maxHeaderSize: limits.manifestBytes }, async (request, response) => {
    const [code, body, type = "application/json"] = await answer(request.method, request.url);
    response.writeHead(code, { "content-type": type }).end(stringifyExact(body));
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
