import type { ReactNode } from "react";
import type { ActivityOutcome } from "@/lib/model/activity";
import { capitalise } from "@/lib/model/text";
import { Tag, type Tone } from "./tag";

const tones: Partial<Record<ActivityOutcome, Tone>> = {
  running: "busy",
  ready: "good",
  passed: "good",
  failed: "bad",
  skipped: "warn",
};

/** Of a revision, where "Running" would read as the one that the environment runs. */
export function OutcomeTag({ outcome }: { outcome: ActivityOutcome }): ReactNode {
  return <Tag tone={tones[outcome]}>{outcome === "running" ? "Deploying" : capitalise(outcome)}</Tag>;
}
