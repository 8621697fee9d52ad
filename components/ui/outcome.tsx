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

export function OutcomeTag({ outcome }: { outcome: ActivityOutcome }): ReactNode {
  return <Tag tone={tones[outcome]}>{capitalise(outcome)}</Tag>;
}
