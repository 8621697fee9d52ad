import { createHash } from "node:crypto";
import { z } from "zod";
import { DOCKER_HUB, type QualifiedImage } from "@/lib/kube/image-name";
import { isLoopback } from "@/lib/network/loopback";
import { askRegistry, boundedBody, nextAddress, RegistryFailure, type RegistryCall } from "./request";

export type ImageAnswer =
  | { state: "found"; digest: string }
  | { state: "missing" }
  /** `reason` continues "… because". `unnamed` is an address that the project would have to name. */
  | { state: "unknown"; reason: string; unnamed?: string };

/** With the indexes among them, the digest is that of all platforms, and each node picks its own. */
const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");

const DIGEST = /^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/;

const Token = z.string().regex(/^[!-~]*$/);
const TokenAnswer = z.object({ token: Token.optional(), access_token: Token.optional() });

/** As containerd does, this speaks to loopback without TLS. */
export function registryUrl(registry: string): URL {
  const url = new URL(`https://${registry === DOCKER_HUB ? "registry-1.docker.io" : registry}`);
  return isLoopback(url.hostname) ? new URL(`http://${registry}`) : url;
}

function challengeParameter(challenge: string, name: string): string | undefined {
  const [, quoted, bare] = new RegExp(`[\\s,]${name}=(?:"([^"]*)"|([^\\s,]+))`, "i").exec(challenge) ?? [];
  return quoted ?? bare;
}

function describeFailure(error: unknown, host: string): string {
  if (error instanceof RegistryFailure) return error.message;
  const { name, cause } = error as { name?: string; cause?: { code?: string } };
  if (name === "AbortError" || name === "TimeoutError") return `${host} did not answer in time`;
  if (name === "SyntaxError" || name === "ZodError") return `the token service of ${host} gave no token`;
  return `${host} cannot be reached${cause?.code ? ` (${cause.code})` : ""}`;
}

/** Asks a registry about one image, by the distribution API. It keeps its token from one lookup to the next. */
export class ImageLookup {
  private authorization: string | undefined;

  constructor(
    private readonly image: QualifiedImage,
    /** Each is `user:password` in base64. With none, it asks anonymously. */
    private readonly logins: readonly string[],
    private readonly mayFollow: RegistryCall["mayFollow"],
  ) {}

  /** Never rejects. */
  async ask(signal: AbortSignal): Promise<ImageAnswer> {
    try {
      return await this.resolve(signal);
    } catch (error) {
      const unnamed = error instanceof RegistryFailure ? error.unnamed : undefined;
      return { state: "unknown", reason: describeFailure(error, this.image.registry), unnamed };
    }
  }

  private async resolve(signal: AbortSignal): Promise<ImageAnswer> {
    const { registry, version } = this.image;
    const path = `manifests/${version.split("@")[1] ?? version.slice(1)}`;
    // Docker Hub counts a GET against its pull limit, and not a HEAD.
    let response = await this.authorized("HEAD", path, signal);
    const digest = response.headers.get("docker-content-digest") ?? "";
    if (response.ok && DIGEST.test(digest)) return { state: "found", digest };
    if (response.status === 404) return this.confirmMissing(signal);
    if (response.ok) response = await this.authorized("GET", path, signal);
    if (!response.ok) throw new RegistryFailure(`${registry} answers with the status ${response.status}`);
    const body = await boundedBody(response);
    if (!MANIFEST_TYPES.split(", ").includes(response.headers.get("content-type")?.split(";")[0] ?? ""))
      throw new RegistryFailure(`${registry} does not answer with an image's manifest`);
    return { state: "found", digest: `sha256:${createHash("sha256").update(body).digest("hex")}` };
  }

  /** Some registries hide a private repository behind a 404, and the nodes may have a login of their own for it. */
  private async confirmMissing(signal: AbortSignal): Promise<ImageAnswer> {
    if (this.logins.length > 0 && this.authorization) return { state: "missing" };
    const tags = await this.authorized("GET", "tags/list?n=1", signal);
    if (!tags.ok) throw new RegistryFailure(`${this.image.registry} shows no such repository without a login`);
    await tags.body?.cancel();
    return { state: "missing" };
  }

  /** A login is sent only in answer to the registry's challenge. Like the kubelet, this tries each in turn. */
  private async authorized(method: RegistryCall["method"], path: string, signal: AbortSignal): Promise<Response> {
    const { image, logins, mayFollow } = this;
    const url = new URL(`/v2/${image.repository}/${path}`, registryUrl(image.registry));
    const send = (authorization: string | undefined): Promise<Response> =>
      askRegistry(url, { method, accept: MANIFEST_TYPES, authorization, signal, mayFollow });
    const first = await send(this.authorization);
    if (first.status !== 401) return first;
    const challenge = first.headers.get("www-authenticate") ?? "";
    for (const login of logins.length > 0 ? logins : [undefined]) {
      const basic = login && `Basic ${login}`;
      const authorization = /^bearer /i.test(challenge) ? await this.token(challenge, url, basic, signal) : basic;
      const response = authorization && (await send(authorization));
      if (!response || response.status === 401 || response.status === 403) continue;
      this.authorization = authorization;
      return response;
    }
    const why = logins.length > 0 ? "refuses the pull Secret's login" : "wants a login, and no pull Secret has one";
    throw new RegistryFailure(`${image.registry} ${why}`);
  }

  private async token(
    challenge: string,
    from: URL,
    authorization: string | undefined,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const { image, mayFollow } = this;
    const realm = nextAddress(challengeParameter(challenge, "realm") ?? "", from, { mayFollow });
    const service = challengeParameter(challenge, "service");
    if (service) realm.searchParams.set("service", service);
    realm.searchParams.set("scope", `repository:${image.repository}:pull`);
    const accept = "application/json";
    const response = await askRegistry(realm, { method: "GET", accept, authorization, signal, mayFollow });
    if (response.status === 401 || response.status === 403) return undefined;
    if (!response.ok) throw new RegistryFailure(`${realm.host} answers with the status ${response.status}`);
    const answer = TokenAnswer.parse(JSON.parse((await boundedBody(response)).toString()));
    const token = answer.token || answer.access_token;
    return token && `Bearer ${token}`;
  }
}
