import { unless } from "./errors";
import { groupKind, type ObjectType } from "./object";
import type { Transport } from "./transport";

export interface Resource extends ObjectType {
  plural: string;
  namespaced: boolean;
  verbs: string[];
}

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean; verbs?: string[] }[];
}

interface GroupList {
  groups: { name: string; versions: { groupVersion: string }[] }[];
}

/** Every group with its kinds in one answer. Before Kubernetes 1.30 the answer is a `GroupList`. */
export const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

interface AggregatedList {
  items?: {
    metadata: { name: string };
    versions?: {
      version: string;
      freshness?: string;
      resources?: { resource: string; responseKind?: { kind?: string }; scope: string; verbs?: string[] }[];
    }[];
  }[];
}

function versionsIn({ items = [] }: AggregatedList): { apiVersion: string; resources: Resource[] | undefined }[] {
  return items.flatMap(({ metadata, versions = [] }) =>
    versions.map(({ version, freshness, resources = [] }) => {
      const apiVersion = `${metadata.name}/${version}`;
      const listed = resources.flatMap(({ resource: plural, responseKind, scope, verbs = [] }) =>
        responseKind?.kind
          ? { apiVersion, kind: responseKind.kind, plural, namespaced: scope === "Namespaced", verbs }
          : [],
      );
      return { apiVersion, resources: freshness === "Stale" ? undefined : listed };
    }),
  );
}

export function apiPath(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

const wellFormed = /^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9][a-z0-9-]*$/;

/** The kinds that the cluster serves. Each API version is read alone, so a dead aggregated API stops nothing else. */
export class Discovery {
  private readonly versions = new Map<string, Promise<Resource[]>>();

  constructor(private readonly transport: Transport) {}

  /** A kind that is not remembered is looked up again, since a CRD may have come. */
  async find({ apiVersion, kind }: ObjectType): Promise<Resource | undefined> {
    if (!wellFormed.test(apiVersion)) return undefined;
    const remembered = this.versions.get(apiVersion);
    const found = (await remembered)?.find((resource) => resource.kind === kind);
    if (found) return found;
    const newer = this.versions.get(apiVersion);
    const resources = await (newer && newer !== remembered ? newer : this.load(apiVersion));
    return resources.find((resource) => resource.kind === kind);
  }

  /** Every kind in every version, preferred versions first, and the API versions that did not answer. */
  async all(): Promise<{ resources: Resource[]; unanswered: string[] }> {
    const { groups } = await this.transport.json<GroupList>({ path: "/apis" });
    const versions = ["v1", ...groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion))];
    const answers = await Promise.allSettled(versions.map((version) => this.load(version)));
    return {
      resources: answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : [])),
      unanswered: versions.filter((_, index) => answers[index]?.status === "rejected"),
    };
  }

  /** The kinds of `all`, usually with one request. Those of the core group change only with the cluster's version. */
  async served(): Promise<Resource[]> {
    const [core, list] = await Promise.all([
      this.versions.get("v1") ?? this.load("v1"),
      this.transport.json<AggregatedList>({ path: "/apis", accept: `${AGGREGATED},application/json` }),
    ]);
    if (!list.items) return (await this.all()).resources;
    const versions = versionsIn(list).map(
      ({ apiVersion, resources }) => resources ?? this.load(apiVersion).catch(() => []),
    );
    return [...core, ...(await Promise.all(versions)).flat()];
  }

  /** Those of these kinds, named with their groups, that the cluster serves, each in its most preferred version. */
  async ofKinds(kinds: readonly string[]): Promise<Resource[]> {
    const { groups } = await this.transport.json<GroupList>({ path: "/apis" });
    const versions = groups
      .filter(({ name }) => kinds.some((kind) => kind.slice(kind.indexOf(".") + 1) === name))
      .flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion));
    const resources = (await Promise.all(versions.map((version) => this.load(version)))).flat();
    return kinds.flatMap((kind) => resources.find((resource) => groupKind(resource) === kind) ?? []);
  }

  private load(apiVersion: string): Promise<Resource[]> {
    const loading = this.transport
      .json<ResourceList>({ path: apiPath(apiVersion) })
      .catch(unless(404))
      .then((list) =>
        (list?.resources ?? [])
          .filter(({ name }) => !name.includes("/"))
          .map(({ name, kind, namespaced, verbs = [] }) => ({ apiVersion, kind, plural: name, namespaced, verbs })),
      );
    this.versions.set(apiVersion, loading);
    loading.catch(() => this.versions.delete(apiVersion));
    return loading;
  }
}
