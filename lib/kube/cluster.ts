import { setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Channels } from "@/lib/model/channels";
import type { ObjectRef } from "@/lib/model/plan";
import { withTimeout } from "@/lib/model/waiting";
import type { Dialer } from "@/lib/network/websocket";
import { ClusterCredentials } from "./credentials";
import { apiPath, Discovery } from "./discovery";
import { refusal, unless } from "./errors";
import type { KubeconfigChoice } from "./kubeconfig";
import { FIELD_MANAGER } from "./labels";
import { refOf, type KubeObject, type ObjectType } from "./object";
import { Transport, type KubeRequest } from "./transport";

export interface ListOptions {
  /** All namespaces if absent. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface WriteOptions {
  dryRun?: boolean;
  manager?: string;
  subresource?: string;
  onWarning?: (warning: string) => void;
}

export interface ListPage {
  items: KubeObject[];
  resourceVersion: string;
}

interface RawPage {
  items: KubeObject[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

const patchTypes = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  strategic: "application/strategic-merge-patch+json",
};

/** One API server. Refusals are `OffshootError`s; `statusOf` gives the server's own words. */
export class Cluster {
  constructor(
    /** The kubeconfig context's name. */
    readonly context: string,
    readonly transport: Transport,
    readonly discovery: Discovery,
    readonly signal?: AbortSignal,
    private readonly fence?: () => void,
  ) {}

  /** The same cluster and connections, with every request also ended by `signal`. `fence` is called before each. */
  until(signal: AbortSignal, fence?: () => void): Cluster {
    const outer = this.fence;
    const fences = fence && outer ? () => [outer, fence].forEach((each) => each()) : (fence ?? outer);
    const combined = this.signal && this.signal !== signal ? AbortSignal.any([this.signal, signal]) : signal;
    // Each request in flight listens to it.
    setMaxListeners(0, combined);
    return new Cluster(this.context, this.transport, this.discovery, combined, fences);
  }

  /** A client for cleaning up after an abort. It ignores this one's signal, and ends after a few seconds. */
  briefly(): Cluster {
    return new Cluster(this.context, this.transport, this.discovery, withTimeout(5000));
  }

  request<T>(request: KubeRequest): Promise<T> {
    return this.transport.json<T>({ ...request, fence: this.fence }, this.signal);
  }

  stream(request: KubeRequest, idleMs: number = 0): Promise<IncomingMessage> {
    return this.transport.stream(request, idleMs, this.signal);
  }

  upgrade(request: KubeRequest, dial: Dialer): Promise<Channels> {
    return this.transport.upgrade({ ...request, fence: this.fence }, dial, this.signal);
  }

  async path(type: ObjectType & { namespace?: string; name?: string }, subresource?: string): Promise<string> {
    const resource = await this.discovery.find(type);
    if (!resource) {
      const message = `it does not serve ${type.kind} in ${type.apiVersion}`;
      throw refusal({ kind: "Status", code: 404, reason: "NotServed", message });
    }
    const scope = resource.namespaced && type.namespace ? ["namespaces", type.namespace] : [];
    const parts = [...scope, resource.plural, type.name, subresource].flatMap((part) => part ?? []);
    // A URL would fold these into the collection's address, and a DELETE there takes everything.
    if (parts.some((part) => /^\.{0,2}$/.test(part))) {
      throw refusal({ kind: "Status", code: 400, message: `${JSON.stringify(type.name)} is not a valid name` });
    }
    return `${apiPath(type.apiVersion)}/${parts.map(encodeURIComponent).join("/")}`;
  }

  get(ref: ObjectRef): Promise<KubeObject | undefined> {
    return this.path(ref)
      .then((path) => this.request<KubeObject>({ path }))
      .catch(unless(404));
  }

  async *pages({ apiVersion, kind }: ObjectType, options: ListOptions = {}, accept?: string): AsyncGenerator<ListPage> {
    const { namespace, ...selectors } = options;
    const path = await this.path({ apiVersion, kind, namespace });
    let next: string | undefined;
    do {
      const page: RawPage = await this.request({ path, accept, query: { ...selectors, limit: 500, continue: next } });
      // The items of a built-in kind's list carry no type.
      const items = (page.items ?? []).map((item) => ({ ...item, apiVersion, kind }));
      yield { items, resourceVersion: page.metadata.resourceVersion };
      next = page.metadata.continue || undefined;
    } while (next);
  }

  async list(type: ObjectType, options?: ListOptions): Promise<KubeObject[]> {
    const items: KubeObject[] = [];
    for await (const page of this.pages(type, options)) items.push(...page.items);
    return items;
  }

  /** Server-side apply, which takes over the fields that the object sets. */
  apply(object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    const request = { method: "PATCH", body: object, contentType: "application/apply-patch+yaml" } as const;
    return this.write(refOf(object), { ...request, query: { force: true } }, options);
  }

  create(object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    return this.write({ ...refOf(object), name: undefined }, { method: "POST", body: object }, options);
  }

  /** Fails with 409 if the object's `resourceVersion` is no longer the live one. */
  update(object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    return this.write(refOf(object), { method: "PUT", body: object }, options);
  }

  patch(ref: ObjectRef, type: keyof typeof patchTypes, body: unknown, options: WriteOptions = {}): Promise<KubeObject> {
    return this.write(ref, { method: "PATCH", body, contentType: patchTypes[type] }, options);
  }

  /** Deletes exactly the object with this UID; another one of that name gives 409. One that is gone is fine. */
  async delete(
    ref: ObjectRef,
    preconditions: { uid: string; resourceVersion?: string },
    options: { dryRun?: boolean; gracePeriodSeconds?: number; foreground?: boolean } = {},
  ): Promise<void> {
    const { dryRun, gracePeriodSeconds, foreground } = options;
    // Without a propagation policy a Job's pods would be orphaned.
    const propagationPolicy = foreground ? "Foreground" : "Background";
    const body = { preconditions, propagationPolicy, gracePeriodSeconds, dryRun: dryRun ? ["All"] : [] };
    await this.path(ref)
      .then((path) => this.request({ method: "DELETE", path, body }))
      .catch(unless(404));
  }

  private async write(
    target: ObjectType & { namespace?: string; name?: string },
    request: Omit<KubeRequest, "path">,
    { dryRun, manager = FIELD_MANAGER, subresource, onWarning }: WriteOptions,
  ): Promise<KubeObject> {
    const query = { ...request.query, fieldManager: manager, dryRun: dryRun ? "All" : undefined };
    return this.request({ ...request, path: await this.path(target, subresource), query, onWarning });
  }
}

/** Reads the kubeconfig. It sends nothing until the first request. */
export function connect(choice: KubeconfigChoice = {}): Cluster {
  const credentials = new ClusterCredentials(choice);
  const transport = new Transport(credentials);
  return new Cluster(credentials.context, transport, new Discovery(transport));
}

/** Stands for a cluster that cannot be used. It sends nothing, and each request fails with `error`. */
export function unopenedCluster(error: Error, context: string = ""): Cluster {
  const fail = (): Promise<never> => Promise.reject(error);
  const credentials = { server: "https://unopened.invalid", proxy: undefined, cached: () => undefined };
  const transport = new Transport({ ...credentials, current: fail, renewed: fail });
  return new Cluster(context, transport, new Discovery(transport));
}
