import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { unless } from "@/lib/kube/errors";
import { qualifyImage } from "@/lib/kube/image-name";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt } from "@/lib/kube/path";
import { referencesOf } from "@/lib/kube/pod-spec";
import type { Manifest } from "@/lib/manifests/manifest";
import type { ObjectRef } from "@/lib/model/plan";
import { withTimeout } from "@/lib/model/waiting";
import { ImageLookup, type ImageAnswer } from "@/lib/sources/registry/client";
import { loginsFor, loginsIn, type RegistryLogin } from "@/lib/sources/registry/logins";
import { mayAskRegistry, mayFollowRegistry, type NamedRegistries } from "@/lib/sources/registry/policy";
import { inParallel } from "@/lib/stack/concurrency";
import { copyRef, sourceRef, type Copy } from "@/lib/stack/copies/copy";

/** For all the lookups of one plan together, so that a registry that hangs costs this once. */
const LOOKUP_TIMEOUT_MS = 10_000;

/** The registries as one environment may ask them, with the pull Secrets that its pods will have. */
export class EnvironmentRegistries {
  private readonly objects = new Map<string, Promise<KubeObject | undefined>>();
  private readonly lookups = new Map<string, Pick<ImageLookup, "ask"> | undefined>();

  constructor(
    private readonly context: Pick<Context, "cluster" | "served">,
    private readonly target: Target,
    private readonly copies: readonly Copy[],
    /** `--allow-address`, which a server refuses. */
    private readonly addresses: string[] = [],
  ) {}

  /** Finds out how to ask about each image. `users` has the objects that run it. */
  async add(users: ReadonlyMap<string, KubeObject[]>, manifests: Manifest[]): Promise<void> {
    if (users.size === 0) return;
    const { project, stack } = this.target;
    const { served } = this.context;
    for (const { object } of manifests) this.objects.set(keyOf(refOf(object)), Promise.resolve(object));
    const copies = this.copies.filter(({ kind }) => kind === "Secret");
    const sources = await inParallel(copies, async (copy) => {
      const source = await this.context.cluster.get(sourceRef(copy)).catch(unless(403));
      this.objects.set(keyOf(copyRef(copy, stack)), Promise.resolve(source));
      return source ? loginsIn(source) : [];
    });
    await inParallel([...users], async ([image, objects]) => {
      if (this.lookups.has(image)) return;
      const logins = (await Promise.all(objects.map((object) => this.loginsOf(object)))).flat();
      const named: NamedRegistries = {
        served,
        // A branch can write any Secret of its namespace, by a manifest or through an operator, but not a copy's source.
        logins: served ? sources.flat() : logins,
        images: Object.values(project?.images ?? {}),
        addresses: [...(project?.allow.addresses ?? []), ...this.addresses],
        source: project && "git" in project.source ? project.source.git : undefined,
      };
      this.lookups.set(image, lookupFor(image, logins, named));
    });
  }

  /** An image that is never asked about has no answer. */
  async ask(images: readonly string[], signal: AbortSignal): Promise<Map<string, ImageAnswer>> {
    const limited = withTimeout(LOOKUP_TIMEOUT_MS, signal);
    const answers = await inParallel(images, async (image) => {
      const answer = await this.lookups.get(image)?.ask(limited);
      return answer ? [[image, answer] as const] : [];
    });
    signal.throwIfAborted();
    return new Map(answers.flat());
  }

  /** A pod that names no pull Secret gets those of its ServiceAccount. */
  private async loginsOf(object: KubeObject): Promise<RegistryLogin[]> {
    const read = (kind: string, name: string): Promise<KubeObject | undefined> =>
      this.read({ apiVersion: "v1", kind, namespace: object.metadata.namespace, name });
    const references = referencesOf(object);
    let names = references.filter(({ through }) => through === "imagePullSecret").map(({ name }) => name);
    if (names.length === 0) {
      const account = references.find(({ kind }) => kind === "ServiceAccount")?.name ?? "default";
      const entries = itemsAt(await read("ServiceAccount", account), ["imagePullSecrets"]);
      names = entries.flatMap((entry) => textAt(entry, ["name"]) ?? []);
    }
    const secrets = await inParallel(names, (name) => read("Secret", name));
    return secrets.flatMap((secret) => (secret ? loginsIn(secret) : []));
  }

  /** An object as it will be after the deploy: a copy's source, a manifest, or what is there now. */
  private read(ref: ObjectRef): Promise<KubeObject | undefined> {
    const object = this.objects.get(keyOf(ref)) ?? this.context.cluster.get(ref).catch(unless(400, 403));
    this.objects.set(keyOf(ref), object);
    return object;
  }
}

function lookupFor(
  image: string,
  logins: RegistryLogin[],
  named: NamedRegistries,
): Pick<ImageLookup, "ask"> | undefined {
  const verdict = mayAskRegistry(named, image);
  if (verdict === "never") return undefined;
  const name = qualifyImage(image);
  if (verdict === "yes")
    return new ImageLookup(name, loginsFor(name, logins), (url) => mayFollowRegistry(named, name, url));
  const reason = `neither the project nor a pull Secret${named.served ? " that it copies" : ""} names ${name.registry}`;
  return { ask: () => Promise.resolve({ state: "unknown", reason, unnamed: `oci://${name.registry}` }) };
}
