import { isImageName, qualifyImage } from "@/lib/kube/image-name";
import type { Inputs } from "./pod";

/** Each line of this ConfigMap's values, in a pod's namespace, is a missing image that has been pushed since. */
export const PUSHED_IMAGES = { kind: "ConfigMap", name: "sandbox-pushed-images" };

export function fullName(image: string): string {
  const { registry, repository, version } = qualifyImage(image);
  return `${registry}/${repository}${version}`;
}

/** The kubelet's message for a name that is no image reference. */
export function nameFault(image: string): string | undefined {
  const { repository } = qualifyImage(image);
  const upperCase = repository !== repository.toLowerCase();
  if (!upperCase && isImageName(image)) return undefined;
  const detail = upperCase ? `: repository name (${repository}) must be lowercase` : "";
  return `Failed to apply default image tag "${image}": couldn't parse image name "${image}": invalid reference format${detail}`;
}

function isMissing(image: string): boolean {
  const { repository, version } = qualifyImage(image);
  return repository.split("/").includes("missing") || version.startsWith(":missing");
}

function isPrivate(image: string): boolean {
  return qualifyImage(image).repository.split("/").includes("private");
}

/** Every other image exists, and anybody may pull it. */
export function isWithheld(image: string): boolean {
  return isMissing(image) || isPrivate(image);
}

/** containerd's message for an image that cannot be pulled. */
export function pullFault(image: string, { references, data }: Inputs): string | undefined {
  const name = fullName(image);
  const failed = `failed to pull and unpack image "${name}": failed to resolve reference "${name}"`;
  const signedIn = references.some((each) => each.through === "imagePullSecret" && data.has(`Secret/${each.name}`));
  if (isPrivate(image) && !signedIn) {
    const { registry, version } = qualifyImage(image);
    const host = registry === "docker.io" ? "registry-1.docker.io" : registry;
    const wanted = version.split("@")[1] ?? version.slice(1);
    return `${failed}: pulling from host ${host} failed with status code [manifests ${wanted}]: 401 Unauthorized`;
  }
  const pushed = Object.values(data.get(`${PUSHED_IMAGES.kind}/${PUSHED_IMAGES.name}`) ?? {});
  if (isMissing(image) && !pushed.some((lines) => String(lines).split(/\s+/).includes(image))) {
    return `rpc error: code = NotFound desc = ${failed}: ${name}: not found`;
  }
  return undefined;
}
