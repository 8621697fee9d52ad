import { z } from "zod";
import { canonicalRegistry, type QualifiedImage } from "@/lib/kube/image-name";
import type { KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";

/** One entry of a pull Secret. */
export interface RegistryLogin {
  /** A host and perhaps a port. `*` stands for any text within one label. */
  registry: string;
  /** What the names of its repositories start with. */
  prefix: string;
  /** `user:password` in base64. */
  basic: string;
}

/** A branch can ship a Secret with any number of entries, and each costs requests. */
const MOST_TRIED = 5;

const Entries = z.record(
  z.string(),
  z.object({ auth: z.string().nullish(), username: z.string().nullish(), password: z.string().nullish() }),
);

const formats: Record<string, { key: string; shape: z.ZodType<z.infer<typeof Entries>> }> = {
  "kubernetes.io/dockerconfigjson": {
    key: ".dockerconfigjson",
    shape: z.object({ auths: Entries }).transform(({ auths }) => auths),
  },
  "kubernetes.io/dockercfg": { key: ".dockercfg", shape: Entries },
};

function entriesIn(secret: KubeObject): z.infer<typeof Entries> {
  const format = formats[String(secret.type)];
  if (!format?.key) return {};
  try {
    return format.shape.parse(JSON.parse(Buffer.from(textAt(secret, ["data", format.key]) ?? "", "base64").toString()));
  } catch {
    // The kubelet gets no login from it either, and the parser's words could quote a password.
    return {};
  }
}

/** As the kubelet reads them: a key may have a scheme, and a path that starts with the API's version. */
export function loginsIn(secret: KubeObject): RegistryLogin[] {
  return Object.entries(entriesIn(secret)).map(([key, { auth, username, password }]) => {
    const [registry = "", ...path] = key.replace(/^https?:\/\//, "").split("/");
    const pair = auth ? Buffer.from(auth, "base64") : Buffer.from(`${username ?? ""}:${password ?? ""}`);
    return {
      registry: canonicalRegistry(registry.toLowerCase()),
      prefix: path.join("/").replace(/^v[12]\//, ""),
      basic: pair.toString("base64"),
    };
  });
}

function matchesLabel(pattern: string, label: string): boolean {
  const [start = "", end, ...more] = pattern.split("*");
  if (end === undefined || more.length > 0) return pattern === label;
  return label.length >= start.length + end.length && label.startsWith(start) && label.endsWith(end);
}

/** Whether a pull Secret's key names this host, with this very port. */
export function matchesRegistry(pattern: string, registry: string): boolean {
  const split = (host: string): [string[], string | undefined] => [
    host.replace(/:\d+$/, "").split("."),
    /:\d+$/.exec(host)?.[0],
  ];
  const [[patterns, wantedPort], [labels, port]] = [split(pattern), split(registry.toLowerCase())];
  return (
    port === wantedPort &&
    patterns.length === labels.length &&
    patterns.every((each, index) => matchesLabel(each, labels[index] ?? ""))
  );
}

/** The logins that are for this image, the most specific first. */
export function loginsFor({ registry, repository }: QualifiedImage, logins: readonly RegistryLogin[]): string[] {
  const fitting = logins
    .filter((login) => matchesRegistry(login.registry, registry) && repository.startsWith(login.prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  return [...new Set(fitting.map(({ basic }) => basic))].slice(0, MOST_TRIED);
}
