const MiB = 1024 * 1024;

export const limits = {
  objects: 2000,
  manifestBytes: 16 * MiB,
  nesting: 100,
  renderMilliseconds: 60_000,
  requestBytes: 25 * MiB,
  revisions: 10,
} as const;
