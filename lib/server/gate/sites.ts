import { sha256 } from "@/lib/access/tokens";
import type { RecordHead } from "@/lib/store/record";
import type { GateMember } from "./members";
import { unambiguousPath, type AppAddress } from "./request";

/** What may be behind an address. */
export interface GateSite {
  /** Several where routes overlap. The gate cannot tell which of them gets the request, so all have to admit it. */
  environments: RecordHead[];
  /** Set if there is just one. */
  only: RecordHead | undefined;
  /** The gate's part for the cluster of `only`. */
  member: GateMember | undefined;
  /** What a pass has to be made out to. */
  audience: string;
  /** The address, over HTTPS if the environment's own is: a load balancer that ends TLS hides that from the controller. */
  address: AppAddress;
}

/** Whether one of the environment's routes has this host, by name or by a wildcard. */
export function hasHost({ routes }: RecordHead, host: string): boolean {
  return routes?.hosts.some((own) => own === host || (own.startsWith("*.") && host.endsWith(own.slice(1)))) ?? false;
}

/** A host, and each wildcard that could stand for it. */
function patternsOf(host: string): string[] {
  const patterns = [host];
  for (let dot = host.indexOf("."); dot >= 0; dot = host.indexOf(".", dot + 1)) patterns.push(`*${host.slice(dot)}`);
  return patterns;
}

/**
 * Those whose routes may take a path. Some controllers ignore case, and most compare characters and not whole segments,
 * so `/pr-1` may take `/pr-12`, unless another has that longer prefix itself.
 */
function routedAmong(heads: RecordHead[], patterns: string[], path: string): RecordHead[] {
  const prefixesOf = ({ routes }: RecordHead): string[] =>
    patterns.flatMap((host) => (routes?.hosts.includes(host) ? (routes.paths?.[host] ?? "/") : []));
  const isWhole = (prefix: string): boolean => `${path}/`.startsWith(prefix.endsWith("/") ? prefix : `${prefix}/`);
  const longest = heads.flatMap(prefixesOf).reduce((most, own) => Math.max(most, isWhole(own) ? own.length : 0), 0);
  const mayTake = (prefix: string): boolean =>
    isWhole(prefix) || (prefix.length >= longest && path.toLowerCase().startsWith(prefix.toLowerCase()));
  return heads.filter((head) => prefixesOf(head).some(mayTake));
}

/** The environments of one cluster, by host. */
class HostIndex {
  readonly byHost = new Map<string, Set<string>>();
  private readonly hosts = new Map<string, string[]>();

  constructor(readonly member: GateMember) {
    for (const { name } of member.index.heads()) this.update(name);
    member.index.onChange((name) => this.update(name));
  }

  private update(name: string): void {
    for (const host of this.hosts.get(name) ?? []) {
      if (this.byHost.get(host)?.delete(name) && this.byHost.get(host)?.size === 0) this.byHost.delete(host);
    }
    const hosts = this.member.index.view(name)?.head.routes?.hosts;
    for (const host of hosts ?? []) this.byHost.set(host, (this.byHost.get(host) ?? new Set<string>()).add(name));
    if (hosts) this.hosts.set(name, hosts);
    else this.hosts.delete(name);
  }
}

/** Finds the environments behind an address, in any cluster, from memory. */
export class GateSites {
  private readonly clusters = new Set<HostIndex>();

  /** `expected` says how many clusters there are, whether or not they have been read. */
  constructor(private readonly expected: () => number) {}

  add(member: GateMember, until: AbortSignal): void {
    const hosts = new HostIndex(member);
    this.clusters.add(hosts);
    until.addEventListener("abort", () => this.clusters.delete(hosts));
  }

  /** `gone` if the host was that of an environment that has been torn down, and `unread` if an unread cluster may have it. */
  find(address: AppAddress): GateSite | "gone" | "unknown" | "unread" {
    const patterns = patternsOf(address.host);
    const known = this.holdersOf(patterns);
    const standing = [...known.keys()].filter(({ intent }) => intent !== "deleted");
    if (standing.length === 0)
      return this.clusters.size < this.expected() ? "unread" : known.size > 0 ? "gone" : "unknown";

    const path = standing.length > 1 ? unambiguousPath(address.target) : undefined;
    const routed = path === undefined ? [] : routedAmong(standing, patterns, path);
    const environments = routed.length > 0 ? routed : standing;
    const only = environments.length === 1 ? environments[0] : undefined;
    const audience = only?.id ?? sha256(String(environments.map(({ id }) => id).sort()));
    const secure = address.secure || environments.some(({ url }) => url?.startsWith("https:"));
    return {
      environments,
      only,
      member: only && known.get(only),
      audience,
      address: { secure, host: address.host, port: address.port, target: address.target },
    };
  }

  /** Loops, because this runs for every request and `flatMap` took a tenth of the gate's time. */
  private holdersOf(patterns: string[]): Map<RecordHead, GateMember> {
    const heads = new Map<RecordHead, GateMember>();
    for (const { member, byHost } of this.clusters) {
      for (const pattern of patterns) {
        for (const name of byHost.get(pattern) ?? []) {
          const head = member.index.view(name)?.head;
          if (head) heads.set(head, member);
        }
      }
    }
    return heads;
  }
}
