import { labelOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, type Path } from "@/lib/kube/path";
import { isSecretField, findTexts } from "@/lib/kube/texts";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";

export interface Move {
  from: string;
  to: string;
  /** The Services that are in `to` now. */
  services: ReadonlySet<string>;
}

/** `db.staging` in a text, with whatever is around it. */
interface Mention {
  /** The label before the namespace, in lower case. Empty if a variable or a wildcard is in its place. */
  service: string;
  address: string;
  /** The match has `.svc`, a port or a scheme, so it cannot be the name of a file or a setting. */
  isCertain: boolean;
  /** The match is at a place in the text where a host name could be. */
  isLikely: boolean;
  isWildcard: boolean;
}

/** The longest name that DNS has. */
const LONGEST_HOST = 253;

/** Separators before a host that themselves end in a letter or a digit: `%40`, `\n`, mysql's `-h`. */
const separator = /%[23457][0-9a-f]|\\[nrt]|(?<=^|\s)-h|:-/gi;
/** What comes before a Service's name in that of a pod or an SRV record, also where a script builds it. */
const podPrefix = /(-\d+|[*)}\]]|[$%]\w+|_(tcp|udp))\.$/i;

function mentionAt(text: string, at: number, end: number): Mention {
  const before = text
    .slice(Math.max(0, at - LONGEST_HOST), at)
    .replace(separator, (found) => (found.startsWith("%") ? decodeURIComponent(found) : " "));
  const after = text.slice(end, end + LONGEST_HOST);
  const label = /[\w-]*$/.exec(before)?.[0] ?? "";
  const lead = before.slice(0, before.length - label.length);
  const isCertain = /^(\.svc|(:|%3A)[\d$])/i.test(after) || (label !== "" && /(:\/\/|@)([\w-]+\.)?$/.test(lead));
  const isKey = /^["']?\s*(=|:(\s|$))/.test(after);
  const isPart = lead.endsWith("/") || (lead.endsWith(".") && !podPrefix.test(lead));
  return {
    service: lead.endsWith("$") ? "" : label.toLowerCase(),
    address: (label || "*") + text.slice(at, end) + (/^\.svc(\.cluster\.local)?/i.exec(after)?.[0] ?? ""),
    isCertain,
    isLikely: isCertain || (label !== "" && !isKey && !isPart),
    isWildcard: label === "" && lead.endsWith("*"),
  };
}

/** A namespace as the end of a host, or before `.svc`. `db.staging.example.com` is somebody's domain. */
function namespacePattern(namespace: string): RegExp {
  return new RegExp(`\\.${namespace.replace(/\W/g, "\\$&")}(?=\\.svc(?![\\w-])|(?![\\w-]|\\.[\\w-]))`, "gi");
}

/** Fields that name an object, a file or an image, or that a selector must match. A dot in them makes no address. */
const naming = /^(name|key|image|kind|apiVersion|apiGroups?|path|subPath|mountPath|(secret|claim|serviceAccount)Name)$/;
const labelling = /^(labels|matchLabels|matchExpressions|selector|nodeSelector)$/;

function holdsAddresses(object: KubeObject, path: Path): boolean {
  if (path[0] === "data" || path[0] === "binaryData" || path.at(-2) === "annotations") return true;
  if (object.kind === "Ingress" || object.kind === "Gateway" || path[1] === "hostnames") return false;
  const keys = path.filter((segment) => typeof segment === "string");
  return !naming.test(keys.at(-1) ?? "") && !keys.some((key) => labelling.test(key));
}

function leftWarning(manifest: Manifest, path: Path, left: Mention[], from: string): Problem {
  // Only what is a host for certain is taken out of a Secret's value.
  const shown = isSecretField(manifest.object, path) ? left.filter(({ isCertain }) => isCertain) : left;
  const addresses = [...new Set(shown.map(({ address }) => address))];
  return problemAt(manifest, path, {
    code: "address-not-moved",
    message: `${formatPath(path)} in ${labelOf(manifest.object)} still points into the namespace ${from}${addresses.length > 0 ? `: ${enumerate(addresses)}` : ""}.`,
    fix: `The environment will use what runs in ${from}. For one of its own, add that Service to the manifests, or write \${NAMESPACE} in the address.`,
  });
}

/** Points each address of a moved Service at its new namespace, in place. Warns of those that stay behind. */
export function moveAddresses(manifest: Manifest, { from, to, services }: Move): Problem[] {
  const { object } = manifest;
  const pattern = namespacePattern(from);
  return findTexts(object, (text) => text.search(pattern) >= 0).flatMap((found) => {
    const { path, text } = found;
    const isSetting = holdsAddresses(object, path);
    // A change of length would break a keystore or an archive.
    const isBinary = text.includes("\0");
    const moves = ({ service, isWildcard, isCertain }: Mention): boolean => {
      // An alias that had its own name for its target would lead nowhere.
      if (path.at(-1) === "externalName" && service === object.metadata.name) return false;
      return services.has(service) || (isWildcard && isCertain && path.includes("dnsNames"));
    };
    const left: Mention[] = [];
    const moved = text.replace(pattern, (namespace, at: number) => {
      const mention = mentionAt(text, at, at + namespace.length);
      const isAddress = isSetting ? mention.isLikely : mention.isCertain && path.at(-1) === "image";
      if (isAddress && isSetting && moves(mention) && !isBinary) {
        // Through a server, an ExternalName counts as inside the environment only in its full form.
        return path.at(-1) === "externalName" && !mention.isCertain ? `.${to}.svc.cluster.local` : `.${to}`;
      }
      if (isAddress) left.push(mention);
      return namespace;
    });
    if (moved !== text) found.replace(moved);
    return left.length > 0 ? leftWarning(manifest, path, left, from) : [];
  });
}

/** Manifests with no namespace may have been applied to one, and still call their own Services by their names there. */
export function namesakeWarnings(manifest: Manifest, services: ReadonlySet<string>, known: string[]): Problem[] {
  return findTexts(manifest.object, (text) => text.includes(".svc")).flatMap(({ path, text }) => {
    const found = [...text.matchAll(/(?<![\w-])([a-z0-9-]{1,63})\.([a-z0-9-]{1,63})\.svc(?![\w-])/g)];
    const [address, service = "", namespace = ""] =
      found.find(([, name = "", other = ""]) => services.has(name) && !known.includes(other)) ?? [];
    if (!address || path.at(-1) === "externalName") return [];
    return problemAt(manifest, path, {
      code: "address-not-moved",
      message: `${formatPath(path)} in ${labelOf(manifest.object)} points at ${address}, though the environment has a Service ${service} of its own.`,
      fix: `The environment will use the one in ${namespace}. For its own, write ${service}.\${NAMESPACE}.svc, or just ${service}.`,
    });
  });
}
