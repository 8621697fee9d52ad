import { join } from "node:path";
import type { Cluster } from "@/lib/kube/cluster";
import { itemsAt, textAt } from "@/lib/kube/path";
import { readData } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import { withSubcharts, type Chart } from "./chart";

/** Helm installs crds/ before it renders. Without them a chart's second render would differ from its first. */
function definedBy(top: Chart): { apiVersion: string; kind: string }[] {
  return [...withSubcharts(top)]
    .flatMap(({ shown, files }) =>
      [...files]
        .filter(([path]) => /^crds\/.*\.(ya?ml|json)$/.test(path))
        .flatMap(([path, content]) => readData(decodeText(content), join(shown, path))),
    )
    .flatMap(({ value }) =>
      itemsAt(value, ["spec", "versions"]).map(({ name }) => ({
        apiVersion: `${textAt(value, ["spec", "group"])}/${String(name)}`,
        kind: textAt(value, ["spec", "names", "kind"]) ?? "",
      })),
    );
}

/** The flags that give a chart its `.Capabilities`. */
export async function capabilityFlags(cluster: Cluster, chart: Chart): Promise<string[]> {
  const [{ gitVersion }, { resources }] = await Promise.all([
    cluster.request<{ gitVersion: string }>({ path: "/version" }),
    cluster.discovery.all(),
  ]);
  const apis = [...resources, ...definedBy(chart)].flatMap(({ apiVersion, kind }) => [
    apiVersion,
    `${apiVersion}/${kind}`,
  ]);
  const wellFormed = [...new Set(apis)].filter((api) => /^[\w./-]+$/.test(api));
  return [`--kube-version=${gitVersion}`, ...wellFormed.sort().map((api) => `--api-versions=${api}`)];
}
