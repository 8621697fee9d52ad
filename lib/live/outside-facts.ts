import { isDeepStrictEqual } from "node:util";
import type { Environment, EnvironmentState } from "@/lib/model/environment";
import { monthlyCostOf, type Prices } from "@/lib/model/money";
import type { Resources } from "@/lib/model/resources";
import type { RecordHead } from "@/lib/store/record";
import { withAccess } from "./access";
import { commitFacts, type RemoteView } from "./branch-status";

/** Each reads only memory. */
export interface OutsideSources {
  /** A branch's latest commit. */
  remoteView?(head: RecordHead): RemoteView | undefined;
  access?(head: RecordHead): Environment["access"];
  prices?(): Prices | undefined;
}

interface Subject {
  head: RecordHead;
  requested: Resources;
}

function latestCommits(of: ReturnType<typeof commitFacts>): string {
  return of.components
    ? [of, ...of.components].map(({ latestCommit }) => latestCommit).join()
    : (of.latestCommit ?? "");
}

/** The part of a state that comes from remotes and offshoot.yaml. No watch tells of its changes, so it is compared. */
export class OutsideFacts {
  /** Those that the rows were last compared with. */
  private prices: Prices | undefined;

  constructor(private readonly sources: OutsideSources) {
    this.prices = sources.prices?.();
  }

  /** There is no subject if the record cannot be read. */
  addTo(state: EnvironmentState, subject: Subject | undefined): EnvironmentState {
    if (!subject) return state;
    const { head, requested } = subject;
    const { remoteView, access, prices } = this.sources;
    const cost = head.intent === "deleted" ? {} : monthlyCostOf(requested, prices?.());
    return withAccess({ ...state, ...commitFacts(head, remoteView?.(head)), ...cost }, access?.(head));
  }

  /** For one pass over the rows: tells those that no longer say what is so. */
  comparer(): (row: Environment, head: RecordHead) => boolean {
    const { remoteView, access, prices } = this.sources;
    const repriced = !isDeepStrictEqual(prices?.(), this.prices);
    this.prices = prices?.();
    return (row, head) =>
      repriced ||
      latestCommits(row) !== latestCommits(commitFacts(head, remoteView?.(head))) ||
      row.access !== access?.(head);
  }
}
