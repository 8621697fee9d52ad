import { dirname } from "node:path";
import { isAddress, isUnder } from "@/lib/manifests/addresses";
import { resolveAddress, splitAddress } from "@/lib/manifests/submodules";
import type { RemoteConfig } from "./remote";

/** Without the user, and without the port that the scheme implies. */
function serverOf(origin: string): { scheme: string; hostname: string; port: string } | undefined {
  const text = origin.includes("://") ? origin : `ssh://${origin.slice(0, -1)}`;
  if (!URL.canParse(text)) return undefined;
  const { protocol, hostname, port } = new URL(text);
  return hostname ? { scheme: protocol, hostname: hostname.toLowerCase(), port } : undefined;
}

/**
 * How to reach a submodule, or nothing if it may not be fetched. A branch writes its address, so the source's token and
 * user go only to the source's own scheme, host and port. `parent` is the address of the repository that has it.
 */
export function submoduleRemote(
  written: string,
  parent: string,
  source: RemoteConfig,
  allowed: readonly string[],
): RemoteConfig | undefined {
  const address = resolveAddress(written, parent);
  const [own, wanted] = [splitAddress(source.git), splitAddress(address)];
  const [home, server] = [serverOf(own.origin), serverOf(wanted.origin)];
  if (!server) {
    // A local source has its neighbours in place of a host. No other folder of this machine can be named.
    const isNeighbour = !home && address !== written && dirname(wanted.path) === dirname(own.path);
    return isNeighbour && /\/\w[\w.-]*\/?$/.test(wanted.path) ? { git: address } : undefined;
  }
  if (/[?#]/.test(address) || !isAddress(`https://host/${wanted.path}`)) return undefined;
  const isAllowed = allowed.some((base) => isUnder(address, base));
  const atHome = { ...source, git: own.origin + wanted.path };
  if (home?.hostname === server.hostname) {
    if (home.scheme === server.scheme && home.port === server.port) return atHome;
    // People write git@host:path for themselves, where a server has only its token for that host, or the reverse.
    if (home.scheme !== server.scheme && !isAllowed) return atHome;
  }
  return isAllowed ? { git: address } : undefined;
}
