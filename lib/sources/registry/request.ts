import { isLoopback } from "@/lib/network/loopback";

/** Why a registry gave no usable answer. The message continues "… because". */
export class RegistryFailure extends Error {
  constructor(
    message: string,
    /** The address that was not asked, since nothing names it. */
    readonly unnamed?: string,
  ) {
    super(message);
  }
}

export interface RegistryCall {
  method: "GET" | "HEAD";
  accept: string;
  authorization?: string;
  signal: AbortSignal;
  /** Whether a request may go to an address that an answer gave. */
  mayFollow(url: URL): boolean;
}

const MOST_REDIRECTS = 5;
/** The size of a manifest that the distribution specification has every client accept. */
const MOST_BYTES = 4 << 20;

/** The address of a redirect or of a token's realm, if it may be asked. Only loopback leads to plain HTTP. */
export function nextAddress(text: string, from: URL, { mayFollow }: Pick<RegistryCall, "mayFollow">): URL {
  const url = URL.canParse(text, from.href) ? new URL(text, from) : undefined;
  const isSafe =
    url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname) && isLoopback(from.hostname));
  if (!url || !isSafe || url.username || url.password)
    throw new RegistryFailure(`${from.host} points to an address that is not plain HTTPS`);
  if (url.origin === from.origin || mayFollow(url)) return url;
  throw new RegistryFailure(`${from.host} points to ${url.host}, which Offshoot may not ask`, url.origin);
}

/** Follows redirects. The credential goes to the first address's origin alone. */
export async function askRegistry(address: URL, call: RegistryCall): Promise<Response> {
  const { method, accept, authorization, signal } = call;
  let url = address;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const isHome = url.origin === address.origin;
    const headers = { accept, ...(isHome && authorization && { authorization }) };
    const response = await fetch(url, { method, headers, signal, redirect: "manual" });
    const location = response.headers.get("location");
    if (!response.ok) await response.body?.cancel();
    // Its challenge would name a realm that the login is not for.
    if (response.status === 401 && !isHome) throw new RegistryFailure(`${url.host} asks for a login of its own`);
    if (!location || response.status < 300 || response.status > 399) return response;
    url = nextAddress(location, url, call);
  }
  throw new RegistryFailure(`${address.host} redirects more than ${MOST_REDIRECTS} times`);
}

export async function boundedBody(response: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const write = (chunk: Uint8Array): void => {
    if ((size += chunk.length) > MOST_BYTES) throw new RegistryFailure("its answer is larger than 4 MiB");
    chunks.push(chunk);
  };
  await response.body?.pipeTo(new WritableStream({ write }));
  return Buffer.concat(chunks);
}
