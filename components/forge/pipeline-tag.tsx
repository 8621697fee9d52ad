import type { ReactNode } from "react";
import { Tag, type Tone } from "@/components/ui/tag";
import type { Pipeline } from "@/lib/model/forge";

const looks: Record<Exclude<Pipeline["state"], "none">, [Tone, string]> = {
  building: ["busy", "Building"],
  failed: ["bad", "Build failed"],
  built: ["good", "Built"],
};

export function PipelineTag({ pipeline }: { pipeline: Pipeline | undefined }): ReactNode {
  if (!pipeline || pipeline.state === "none") return null;
  const [tone, label] = looks[pipeline.state];
  return <Tag tone={tone}>{label}</Tag>;
}
