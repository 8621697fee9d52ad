import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Cluster } from "@/lib/kube/cluster";
import type { Resource } from "@/lib/kube/discovery";
import { itemsAt, textAt } from "@/lib/kube/path";
import type { Transport } from "@/lib/kube/transport";
import { readDataFiles } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import type { YamlContext } from "@/lib/manifests/ledger";
import { textsOf, withSubcharts, type Chart } from "./chart";
import { generators } from "./generators";

/** What a chart sees as `.Capabilities`. */
export interface Capabilities {
  /** The API server's answer at /version. */
  version: { gitVersion: string };
  resources: Resource[];
}

/** For a chart that asks the cluster something. */
export interface ChartCapabilities {
  /** They may be an earlier deploy's, if the chart does not read them. */
  given: Capabilities;
  /** As they are during this deploy. */
  current(): Promise<Capabilities>;
}

const readsCapabilities = /Capabilities|[kK]ube[vV]ersion/;
/** A template can call a function only by its name, or through `tpl`. */
const callsOut = new RegExp(`(?<![\\w.$])(lookup|tpl|${[...generators.keys()].join("|")})\\b`);

interface Remembered {
  last?: Capabilities;
  /** The environments whose last render needed a current answer. */
  needing: LRUCache<string, true>;
}

const byConnection = new WeakMap<Transport, Remembered>();

/** Asks the cluster at most once for one deploy. If the environment's last render asked, it starts at once. */
export class CapabilityReader {
  private reading: Promise<Capabilities> | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly environment: string = "",
  ) {
    if (byConnection.get(cluster.transport)?.needing.delete(environment))
      (this.reading = this.read()).catch(() => undefined);
  }

  /** Gives nothing for a chart that cannot ask the cluster anything. `values` are all that it is given. */
  async forChart(chart: Chart, values: string[], yaml: YamlContext): Promise<ChartCapabilities | undefined> {
    const texts = [...textsOf(chart), ...values].map((text) => text.toString("latin1"));
    const mentions = (words: RegExp): boolean => texts.some((text) => words.test(text));
    const mustBeCurrent = mentions(readsCapabilities);
    if (!mustBeCurrent && !mentions(callsOut)) return undefined;
    const defined = await definedBy(chart, yaml);
    const withDefined = (all: Capabilities): Capabilities => ({ ...all, resources: [...all.resources, ...defined] });
    const current = async (): Promise<Capabilities> => {
      if (this.environment) this.known.needing.set(this.environment, true);
      return withDefined(await (this.reading ??= this.read()));
    };
    return { given: mustBeCurrent || !this.known.last ? await current() : withDefined(this.known.last), current };
  }

  private get known(): Remembered {
    const known = byConnection.get(this.cluster.transport) ?? { needing: new LRUCache({ max: 5000 }) };
    byConnection.set(this.cluster.transport, known);
    return known;
  }

  private async read(): Promise<Capabilities> {
    const [version, resources] = await Promise.all([
      this.cluster.request<Capabilities["version"]>({ path: "/version" }),
      this.cluster.discovery.served(),
    ]);
    return (this.known.last = { version, resources });
  }
}

/** Helm installs crds/ before it renders. Without them a chart's second render would differ from its first. */
async function definedBy(top: Chart, reading: YamlContext): Promise<Resource[]> {
  const files = [...withSubcharts(top)].flatMap(({ shown, files }) =>
    [...files]
      .filter(([path]) => /^crds\/.*\.(ya?ml|json)$/.test(path))
      .map(([path, content]) => ({ path: join(shown, path), text: decodeText(content) })),
  );
  return (await readDataFiles(files, reading))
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

/** Helm 3 takes its capabilities from these flags. Helm 4 asks the API proxy. */
export function capabilityFlags({ version, resources }: Capabilities): string[] {
  const apis = new Set(resources.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  return [`--kube-version=${version.gitVersion}`, ...[...apis].sort().map((api) => `--api-versions=${api}`)];
}
