import type { IncomingHttpHeaders } from "node:http";

export interface LocalRequest {
  number: number;
  branch: string;
  /** `main` unless given. */
  target?: string;
  title: string;
  author: string;
  draft: boolean;
  labels: string[];
  fork: boolean;
  state: "open" | "merged" | "closed";
  commit: string;
  updatedAt: string;
}

export interface LocalPipeline {
  id: number;
  commit: string;
  branch: string;
  /** `invalid` is a pipeline that failed with no job at all. */
  state: "running" | "success" | "failed" | "skipped" | "invalid";
  /** GitLab's source, or GitHub's event. `push` unless given. */
  source?: string;
  /** GitHub's file in .github/workflows. `ci.yml` unless given. */
  workflow?: string;
  /** The number of the merge request that GitLab runs it for. On a merged result, `commit` is the merge. */
  request?: number;
}

export interface LocalStatus {
  commit: string;
  name: string;
  state: string;
  url?: string;
  /** In milliseconds. */
  time?: number;
  /** The pipeline that it has joined on GitLab. Without one, it makes an external pipeline. */
  pipeline?: number;
}

/** What a local forge holds. Tests read it and change it. */
export interface ForgeState {
  url: string;
  requests: LocalRequest[];
  protectedBranches: string[];
  pipelines: LocalPipeline[];
  comments: { id: number; request: number; author: string; body: string }[];
  /** Every one that was posted, oldest first. */
  statuses: LocalStatus[];
  /** How many of the next commit statuses GitLab refuses with 409. */
  conflicts: number;
  /** Files in .github/workflows that are switched off. */
  disabledWorkflows: string[];
  /** Runs Git in the repository. */
  run(args: string[]): string;
}

export interface Call {
  method: string;
  path: string;
  query: URLSearchParams;
  body: any;
  headers: IncomingHttpHeaders;
}

/** `page` is a list to cut into pages, and `wrap` puts one into its envelope. */
export type Reply = { status?: number; json: unknown } | { page: unknown[]; wrap?: (items: unknown[]) => unknown };

export type ForgeEvent =
  | { kind: "push"; branch: string; commit: string | null }
  | { kind: "request"; action: "open" | "update" | "close" | "reopen" | "merge"; request: LocalRequest }
  | { kind: "pipeline"; pipeline: LocalPipeline }
  | { kind: "status"; status: LocalStatus };

/** One forge's documented requests and replies. */
export interface Dialect {
  requestRef(number: number): string;
  requestUrl(state: ForgeState, number: number): string;
  answer(state: ForgeState, call: Call): Reply | undefined;
  delivery(
    state: ForgeState,
    event: ForgeEvent,
    id: string,
    secret: string,
  ): { headers: Record<string, string>; body: string };
}

export const REPOSITORY = "acme/shop";
export const BOT = "offshoot-bot";
export const NO_COMMIT = "0".repeat(40);

export const parentsOf = (state: ForgeState, commit: string) =>
  state
    .run(["rev-parse", `${commit}^@`])
    .split("\n")
    .filter(Boolean);

let lastId = 100;
export const nextId = () => ++lastId;

/** The newest status of each name on a commit. */
export const statusesOn = (state: ForgeState, commit: string) => [
  ...new Map(
    state.statuses.filter((status) => status.commit === commit).map((status) => [status.name, status]),
  ).values(),
];
