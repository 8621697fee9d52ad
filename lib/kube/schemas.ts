import type { Cluster } from "./cluster";
import { apiPath } from "./discovery";
import { unless } from "./errors";
import { isCustom } from "./kinds";
import { groupOf, type ObjectType } from "./object";
import { definedSchema, type Schema } from "./schema";
import type { Transport } from "./transport";

interface Index {
  paths?: Record<string, { serverRelativeURL: string }>;
}

type Kinds = Map<string, Schema>;

/** Replaces references by what they name, and keeps no descriptions, which are most of the document. */
function link(named: Record<string, Schema>): Kinds {
  const linked = new Map<Schema, Schema>();
  const visit = (written: Schema): Schema => {
    const reference = written.$ref ?? written.allOf?.[0]?.$ref;
    const source = reference ? (named[reference.slice(reference.lastIndexOf("/") + 1)] ?? {}) : written;
    const known = linked.get(source);
    if (known) return known;
    const { description, ...schema }: Schema & { description?: string } = source;
    linked.set(source, schema);
    if (schema.items) schema.items = visit(schema.items);
    if (typeof schema.additionalProperties === "object")
      schema.additionalProperties = visit(schema.additionalProperties);
    schema.properties &&= Object.fromEntries(Object.entries(schema.properties).map(([name, s]) => [name, visit(s)]));
    return schema;
  };
  return new Map(
    Object.values(named).flatMap((schema) =>
      (schema["x-kubernetes-group-version-kind"] ?? []).map(({ group, version, kind }): [string, Schema] => [
        `${group ? `${group}/` : ""}${version}/${kind}`,
        visit(schema),
      ]),
    ),
  );
}

/** One cluster's /openapi/v3. An API version's document is kept until the index gives it another hash. */
class Published {
  private index: Promise<Index | undefined> | undefined;
  private readonly documents = new Map<string, { address: string; kinds: Promise<Kinds> }>();

  constructor(private readonly transport: Transport) {}

  async find({ apiVersion, kind }: ObjectType): Promise<Schema | undefined> {
    this.index ??= this.read<Index>("").finally(() => (this.index = undefined));
    const path = apiPath(apiVersion);
    const address = (await this.index)?.paths?.[path.slice(1)]?.serverRelativeURL;
    if (!address) return undefined;
    let document = this.documents.get(path);
    if (document?.address !== address) {
      // Asked for without the hash: one that has just gone stale is answered with a redirect.
      const kinds = this.read<{ components?: { schemas?: Record<string, Schema> } }>(path).then((answer) =>
        link(answer?.components?.schemas ?? {}),
      );
      kinds.catch(() => this.documents.delete(path));
      this.documents.set(path, (document = { address, kinds }));
    }
    return (await document.kinds).get(`${apiVersion}/${kind}`);
  }

  private read<T>(path: string): Promise<T | undefined> {
    return this.transport.json<T>({ path: `/openapi/v3${path}` }).catch(unless(403, 404, 503));
  }
}

const published = new WeakMap<Transport, Published>();

/** A new CRD is served a moment before its schema is published. */
async function fromDefinition(cluster: Cluster, type: ObjectType): Promise<Schema | undefined> {
  const resource = await cluster.discovery.find(type).catch(unless(503));
  if (!resource) return undefined;
  const name = `${resource.plural}.${groupOf(type.apiVersion)}`;
  const definition = await cluster
    .get({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", name })
    .catch(unless(403));
  return definition && definedSchema([definition], type);
}

/** A type's schema with its references resolved, if the cluster tells it. */
export async function schemaOf(cluster: Cluster, type: ObjectType): Promise<Schema | undefined> {
  const source = published.get(cluster.transport) ?? new Published(cluster.transport);
  published.set(cluster.transport, source);
  return (await source.find(type)) ?? (isCustom(type) ? fromDefinition(cluster, type) : undefined);
}
