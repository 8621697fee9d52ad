import { join } from "node:path";
import type { Cluster } from "@/lib/kube/cluster";
import type { Resource } from "@/lib/kube/discovery";
import { itemsAt, textAt } from "@/lib/kube/path";
import { readData } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import { withSubcharts, type Chart } from "./chart";

/** What a chart sees as `.Capabilities`. */
export interface Capabilities {
  /** The API server's answer at /version. */
  version: { gitVersion: string };
  resources: Resource[];
}

/** Helm installs crds/ before it renders. Without them a chart's second render would differ from its first. */
function definedBy(top: Chart): Resource[] {
  return [...withSubcharts(top)]
    .flatMap(({ shown, files }) =>
      [...files]
        .filter(([path]) => /^crds\/.*\.(ya?ml|json)$/.test(path))
        .flatMap(([path, content]) => readData(decodeText(content), join(shown, path))),
    )
    .flatMap(({ value }) => {
      const kind = textAt(value, ["spec", "names", "kind"]) ?? "";
      return itemsAt(value, ["spec", "versions"]).map(({ name }) => ({
        apiVersion: `${textAt(value, ["spec", "group"])}/${String(name)}`,
        kind,
        plural: textAt(value, ["spec", "names", "plural"]) ?? kind.toLowerCase(),
        namespaced: textAt(value, ["spec", "scope"]) !== "Cluster",
        verbs: ["get", "list"],
      }));
    })
    .filter(({ apiVersion, kind }) => /^[\w.-]+\/[\w.-]+ \w+$/.test(`${apiVersion} ${kind}`));
}

export async function capabilitiesFor(cluster: Cluster, chart: Chart): Promise<Capabilities> {
  const [version, { resources }] = await Promise.all([
    cluster.request<Capabilities["version"]>({ path: "/version" }),
    cluster.discovery.all(),
  ]);
  return { version, resources: [...resources, ...definedBy(chart)] };
}

/** Helm 3 takes its capabilities from these flags. Helm 4 asks the API proxy. */
export function capabilityFlags({ version, resources }: Capabilities): string[] {
  const apis = new Set(resources.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  return [`--kube-version=${version.gitVersion}`, ...[...apis].sort().map((api) => `--api-versions=${api}`)];
}
