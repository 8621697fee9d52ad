import type { ForgeConfig } from "@/lib/config/forge";
import type { Component } from "@/lib/model/component";
import { allComponents, SOURCE } from "@/lib/model/component-commits";
import type { Pipeline } from "@/lib/model/forge";
import { followedRequest, type BranchNote, type KnownRequest } from "@/lib/store/branch-note";
import { isLive, type RecordHead } from "@/lib/store/record";

/** What is known of one branch in one repository. */
export interface RepositoryFacts {
  note: BranchNote;
  /** The newest commit. Without one: `gone` if the remote said that it has no such branch. */
  tip?: string;
  gone: boolean;
  /** The remote or the forge could not say whether the branch is long-lived. */
  mayBeLongLived?: boolean;
}

interface PipelineFacts {
  /** The pipeline of the newest commit. Absent if the forge has not said. */
  pipeline?: Pipeline;
  /** The repository has no pipeline at all. */
  noPipeline?: boolean;
}

/** The branch that one component of one environment follows, and its newest commit. */
export interface ComponentFacts extends PipelineFacts, Pick<Component, "name" | "branch" | "origin" | "commit"> {
  /** Absent for the source's. */
  repository?: string;
  head: string;
  deployOn: ForgeConfig["deployOn"];
}

/** All that is known of one branch. Its own `note` and `tip` are the source's. */
export interface BranchFacts extends RepositoryFacts, PipelineFacts {
  config: ForgeConfig;
  /** The name that the branch's environment has by default. */
  name: string;
  /** The branch's records, tombstones included, and any other that has `name`. */
  records: RecordHead[];
  /** With components: every repository, the source first. */
  repositories?: (RepositoryFacts & { answered: boolean })[];
  /** With components: those of each live environment and of the one that may be launched, by its name. */
  components?: Map<string, ComponentFacts[]>;
  /** A delivery asked for this reconcile. */
  hinted: boolean;
  now: number;
}

export function liveRecords({ records, note }: Pick<BranchFacts, "records" | "note">): RecordHead[] {
  return records.filter((record) => isLive(record) && record.project === note.project && record.branch === note.branch);
}

/** An override may stand in a tag's place, and then the record does not show that the environment is the tag's. */
export function hasOverride(record: RecordHead): boolean {
  return allComponents(record).some(({ origin }) => origin === "override");
}

/** The branch's requests in all repositories, the open ones first. */
export function requestsIn(facts: BranchFacts): KnownRequest[] {
  const all = (facts.repositories ?? [facts]).flatMap(({ note }) => note.requests);
  return all.sort((a, b) => Number(b.state === "open") - Number(a.state === "open"));
}

/** Whether the branch's request has ended, and nothing has been pushed to it since. Only components' notes say so. */
export function isBranchFinished({ note, tip = "" }: RepositoryFacts): boolean {
  return note.ended?.commit === tip;
}

/** The names of the repositories that give their fallback although they have the branch. */
export function endedRepositories({ repositories = [] }: Pick<BranchFacts, "repositories">): string[] {
  return repositories.flatMap((each) => (each.tip && isBranchFinished(each) ? (each.note.repository ?? SOURCE) : []));
}

/** The branch's newest commit in each repository that has it. */
export function tipsIn(facts: BranchFacts): string[] {
  return (facts.repositories ?? [facts]).flatMap((each) => (each.tip && !isBranchFinished(each) ? each.tip : []));
}

export function hasLabel({ label }: ForgeConfig, request: KnownRequest): boolean {
  return !label || request.labels.some((other) => other.toLowerCase() === label.toLowerCase());
}

export function callsForLaunch(config: ForgeConfig, request: KnownRequest): boolean {
  const skipped = request.draft && config.skipDrafts;
  return config.launch === "merge-requests" && request.state === "open" && !skipped && hasLabel(config, request);
}

/** The request whose end leaves an environment without a purpose, unless its branch is long-lived. */
export function endedRequest(note: BranchNote, { following, createdAt }: RecordHead): KnownRequest | undefined {
  if (note.requests.some(({ state }) => state === "open")) return undefined;
  const followed = followedRequest(note, following)?.number;
  // An environment that was launched after its request had ended is wanted for something else.
  return note.requests.find(({ number, endedAt = 0 }) => number === followed || endedAt > Date.parse(createdAt));
}
