import type { Tone } from "@/components/ui/tag";
import type { Origin, ReasonCode } from "@/lib/model/cleanup";

export const reasonLooks: Record<ReasonCode, { label: string; tone: Tone }> = {
  stuck: { label: "Teardown stuck", tone: "bad" },
  leftover: { label: "No record", tone: "warn" },
  expired: { label: "Expired", tone: "warn" },
  merged: { label: "Merged", tone: "busy" },
  closed: { label: "Closed", tone: "busy" },
  "branch-deleted": { label: "Branch deleted", tone: "busy" },
  failed: { label: "Failed for long", tone: "bad" },
  "not-deployed": { label: "Not deployed for long", tone: "plain" },
  empty: { label: "Runs nothing", tone: "plain" },
  "no-branch": { label: "Matches no branch", tone: "plain" },
};

export const originLabels: Record<Origin, string> = {
  managed: "Managed",
  unmanaged: "Unmanaged",
  leftover: "Leftover",
};

export const resourceLabels = { cpu: "CPU", memory: "Memory", storage: "Storage" } as const;
export const resourceNames = ["cpu", "memory", "storage"] as const;
