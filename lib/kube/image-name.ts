const host = String.raw`(?:[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[a-fA-F0-9:]+\])(?::\d+)?`;
const component = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
const grammar = new RegExp(
  String.raw`^(?:${host}/)?${component}(?:/${component})*(?::\w[\w.-]{0,127})?(?:@[a-z0-9]+:[0-9a-f]{32,})?$`,
);

export const DOCKER_HUB = "docker.io";

export interface QualifiedImage {
  /** A host, and perhaps a port. */
  registry: string;
  repository: string;
  /** `:tag` or `@digest`, or both. */
  version: string;
  /** The name has no registry in it, so Docker Hub is assumed. */
  isShort: boolean;
}

/** Docker Hub has three names. */
export function canonicalRegistry(registry: string): string {
  return /^(index|registry-1)\.docker\.io$/.test(registry) ? DOCKER_HUB : registry;
}

/** Completes a name as the container runtime does: `redis` is `docker.io/library/redis:latest`. */
export function qualifyImage(image: string): QualifiedImage {
  const [first = "", ...rest] = image.split("/");
  const isShort = rest.length === 0 || !(/[.:A-Z]/.test(first) || first === "localhost");
  const registry = isShort ? DOCKER_HUB : canonicalRegistry(first);
  const path = isShort ? image : rest.join("/");
  const name = path.split(/[:@]/)[0] ?? "";
  const repository = registry === DOCKER_HUB && !name.includes("/") ? `library/${name}` : name;
  return { registry, repository, version: path.slice(name.length) || ":latest", isShort };
}

export function isImageName(image: string): boolean {
  return grammar.test(image);
}

export function withoutDigest(image: string): string {
  return image.replace(/@.*/s, "");
}
