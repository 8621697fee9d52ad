const MiB = 1024 * 1024;

export const limits = {
  objects: 2000,
  manifestBytes: 16 * MiB,
  /** All the files of one Kustomization or chart, unpacked. */
  sourceBytes: 64 * MiB,
  nesting: 100,
  /** Values that YAML aliases may add to one environment. */
  aliasValues: 500_000,
  /** Keys, values and punctuation in one document, all of which a parser holds in memory at once. */
  documentTokens: 400_000,
  /** The same, in all the YAML of one environment: about half a million lines. */
  tokens: 2_000_000,
  /** The API server takes no request as large as this. */
  valueBytes: 4 * MiB,
  folderEntries: 50_000,
  /** Calls of functions such as `randAlphaNum` in one render. */
  generatedValues: 5000,
  renderMilliseconds: 60_000,
  /** How long failed sign-ins and tokens count against their address. */
  throttleSeconds: 60,
  requestBytes: 25 * MiB,
  revisions: 10,
  /** Of the commits that a deploy adds to one component, and of those that it removes. */
  listedCommits: 20,
} as const;

/** How often a server writes to an idle stream. */
export const HEARTBEAT_MILLISECONDS = 10_000;
