import type { Path } from "@/lib/kube/path";
import type { Problem } from "@/lib/model/problem";

export interface Exits {
  count: number;
  /** When the last run that has ended began. */
  lastRunAt: number;
}

/** A problem, with what decides whether it ends the deploy. With nothing of that, only the timeout does. */
export interface Finding extends Pick<Problem, "code" | "message" | "fix" | "container" | "pod"> {
  evidence?: (string | undefined)[];
  /** The manifest's field: from the pod in what a pod rule returns, and from the object elsewhere. */
  path?: Path;
  /** Findings of one workload with the same code and topic are one problem. The default is the container. */
  topic?: string;
  finalAt?: number;
  /** It is usual while a pod starts, so it is shown as a warning until it is final. */
  hint?: boolean;
  /** A crash, which is final by how the other workloads are doing. */
  exits?: Exits;
  /** A Job or a custom object may still make what is missing. */
  mayBeMade?: boolean;
  /** It may pass once something else that is still starting is up, such as an operator or a database. */
  mayHeal?: boolean;
  awaitsImage?: boolean;
  /** The container has never run, as opposed to one that runs and then fails. */
  cannotStart?: boolean;
  /** Replaces `message` once a Job has given up, since the crash is then in the past. */
  finalMessage?: string;
}

export const IMMEDIATELY = 0;

/** The cluster's own words, short enough to end a sentence with. */
export function quoted(words: string): string {
  const line = words.replace(/\s+/g, " ").trim();
  return line.length > 240 ? `${line.slice(0, 240)}…` : `${line.replace(/\.+$/, "")}.`;
}

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** How long the rules wait for each thing, in milliseconds. docs/rollout-problems.md states the main ones. */
export const timeouts = {
  /** The cluster writes times in whole seconds, so the first of these may already be over. */
  staysUp: 6 * SECOND,
  /** A container that lasted longer than this before it exited is not taken to be in a loop. */
  shortRun: 2 * MINUTE,
  /** For a cause that may heal. An autoscaler looks every 10 s. */
  grace: 30 * SECOND,
  /** For a warning of the kubelet's that no rule knows, and a provisioner that has not answered. */
  longGrace: MINUTE,
  /** For an init container that polls to see that what it polls for is ready. */
  initWaits: 10 * SECOND,
  /** For a controller to write the first status of a custom object. */
  firstStatus: 15 * SECOND,
  /** For an operator to react to a change, where its status does not say which generation it is about. */
  reaction: 5 * SECOND,
  /** Between two tries at an image that is waited for. */
  imageRetry: 10 * SECOND,
  /** The kubelet's longest back-off, and time for the try after it. */
  longestBackOff: 5.5 * MINUTE,
} as const;
