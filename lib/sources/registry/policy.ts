import { canonicalRegistry, DOCKER_HUB, isImageName, qualifyImage, type QualifiedImage } from "@/lib/kube/image-name";
import { isUnder } from "@/lib/manifests/addresses";
import { registryUrl } from "./client";
import { matchesRegistry, type RegistryLogin } from "./logins";

/** What names a registry. Through a server, none of it comes from a branch or a request. */
export interface NamedRegistries {
  served: boolean;
  logins: readonly RegistryLogin[];
  /** The references of the project's `images`, with their variables not filled in. */
  images: readonly string[];
  /** `allow.addresses`. */
  addresses: readonly string[];
  /** The project's repository. GitLab hands out its registry's tokens there. */
  source?: string;
}

/** Whether OFFSHOOT_REGISTRIES, if it is set, leaves this host out. */
function isSwitchedOff({ host, hostname }: URL): boolean {
  const hosts = process.env.OFFSHOOT_REGISTRIES?.split(",").map((each) => canonicalRegistry(each.trim().toLowerCase()));
  return hosts !== undefined && !hosts.includes(canonicalRegistry(host)) && !hosts.includes(hostname);
}

function namesHost({ logins, images }: NamedRegistries, host: string): boolean {
  // A branch chooses what a variable stands for, so only a registry that is spelt out before the first one counts.
  const starts = images.map((reference) => reference.split("${")[0] ?? "");
  const spelt = starts.filter((start) => start.includes("/") || /^[\w-]+:/.test(start));
  return (
    logins.some(({ registry }) => matchesRegistry(registry, host)) ||
    spelt.some((start) => qualifyImage(start).registry === host)
  );
}

/**
 * `never`: there is nothing to say about it. Straight on the cluster, only a short name has to be named, since it may
 * stand for an image that was loaded onto the nodes, or for another registry than Docker Hub.
 */
export function mayAskRegistry(named: NamedRegistries, image: string): "yes" | "unnamed" | "never" {
  const { registry, repository, isShort } = qualifyImage(image);
  if (!isImageName(image) || !URL.canParse(`https://${registry}`) || isSwitchedOff(registryUrl(registry)))
    return "never";
  const isNamed =
    namesHost(named, registry) || named.addresses.some((entry) => isUnder(`oci://${registry}/${repository}`, entry));
  return isNamed || (!named.served && !isShort) ? "yes" : "unnamed";
}

/** Whether a redirect or a token's realm of this image's registry may lead to `url`. */
export function mayFollowRegistry(named: NamedRegistries, { registry }: QualifiedImage, url: URL): boolean {
  if (registry === DOCKER_HUB && url.origin === "https://auth.docker.io") return true;
  if (isSwitchedOff(url)) return false;
  const { served, source = "", addresses } = named;
  return (
    !served ||
    namesHost(named, url.host) ||
    /^(?:\w+:\/\/)?(?:[^@/]*@)?([^/:]+(?::\d+(?=\/))?)[/:]/.exec(source)?.[1]?.toLowerCase() === url.host ||
    addresses.some((entry) => isUnder(url.origin + url.pathname, entry))
  );
}
