import type { Tone } from "@/components/ui/tag";
import type { ActivityOutcome } from "@/lib/model/activity";

export const outcomeLooks: Record<ActivityOutcome, { label: string; tone: Tone }> = {
  running: { label: "Running", tone: "busy" },
  applied: { label: "Applied", tone: "plain" },
  ready: { label: "Ready", tone: "good" },
  passed: { label: "Passed", tone: "good" },
  sleeping: { label: "Sleeping", tone: "plain" },
  failed: { label: "Failed", tone: "bad" },
  superseded: { label: "Superseded", tone: "plain" },
  deleted: { label: "Deleted", tone: "plain" },
  done: { label: "Done", tone: "plain" },
  skipped: { label: "Skipped", tone: "warn" },
};

export function actionLabel(action: string): string {
  return action.charAt(0).toUpperCase() + action.slice(1).replaceAll("-", " ");
}
