import type { Operation } from "@/lib/model/operation";
import type { RecordHead } from "@/lib/store/record";

const time = "2026-01-01T00:00:00.000Z";

export const operation = (changes: Partial<Operation> = {}): Operation => ({
  id: "shop.1",
  environment: "shop",
  type: "deploy",
  actor: "developer",
  consents: [],
  startedAt: time,
  steps: [{ name: "apply", state: "running", detail: "Applying" }],
  outcome: "running",
  problems: [],
  ...changes,
});

export const head = (changes: Partial<RecordHead> = {}): RecordHead => ({
  id: "id",
  name: "shop",
  project: null,
  namespace: "shop",
  ownsNamespace: true,
  owner: "developer",
  createdAt: time,
  intent: "running",
  labels: {},
  branch: null,
  commit: null,
  commitMessage: null,
  url: null,
  uploaded: true,
  hasSecretParameters: false,
  revision: 1,
  outcomes: {},
  redeploys: 0,
  deployedAt: time,
  ttl: null,
  expiresAt: null,
  rollout: { startedAt: time, policy: { timeoutMs: 600_000, failFast: true, waitForImageMs: 0 }, tracked: [] },
  failure: [],
  operations: [operation({ outcome: "applied" })],
  ...changes,
});
