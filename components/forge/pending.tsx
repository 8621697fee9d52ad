import { ArrowUpRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { buttonStyle } from "@/components/ui/button-style";
import { Callout } from "@/components/ui/callout";
import { ExternalLink, isWebAddress } from "@/components/ui/external-link";
import { Prose } from "@/components/ui/prose";
import { Tag, type Tone } from "@/components/ui/tag";
import type { Pending } from "@/lib/model/forge";

interface Look {
  tone: Extract<Tone, "busy" | "warn">;
  tag: string;
  action: string;
}

const looks: Record<Pending["reason"], Look> = {
  pipeline: { tone: "busy", tag: "next is building", action: "Preview it anyway" },
  approval: { tone: "warn", tag: "next needs approval", action: "Review and approve" },
  consent: { tone: "warn", tag: "next needs consent", action: "Review and apply" },
  blocked: { tone: "warn", tag: "next is blocked", action: "See what blocks it" },
};

function lookOf({ reason, pipeline, noPipeline }: Pending): Look {
  if (noPipeline) return { ...looks.pipeline, tone: "warn", tag: "next has no pipeline" };
  if (pipeline?.state === "none") return { ...looks.pipeline, tag: "next awaits a build" };
  const failed = reason === "pipeline" && pipeline?.state === "failed";
  return failed ? { ...looks.pipeline, tone: "warn", tag: "next failed to build" } : looks[reason];
}

export function PendingTag({ pending }: { pending: Pending }): ReactNode {
  const { tone, tag } = lookOf(pending);
  return (
    <Tag tone={tone} className="shrink! truncate">
      {tag}
    </Tag>
  );
}

interface Props {
  pending: Pending;
  /** The address of the commit's preview. */
  preview: string;
  children?: ReactNode;
}

/** A commit that has not deployed by itself: why, and the way to let it. */
export function PendingNotice({ pending, preview, children }: Props): ReactNode {
  const { message, fix, pipeline, reason } = pending;
  const { tone, action } = lookOf(pending);
  return (
    <Callout tone={tone} role="group" aria-label="Waiting to deploy">
      <div className="flex flex-wrap items-center justify-between gap-x-6 gap-y-2">
        <div className="min-w-0 flex-1 basis-80">
          {children}
          <p className={children ? undefined : "font-medium"}>
            <Prose>{message}</Prose>
          </p>
          <p>
            <Prose>{fix}</Prose>
          </p>
        </div>
        <div className="flex flex-wrap gap-2">
          {isWebAddress(pipeline?.url) && (
            <ExternalLink href={pipeline.url} className={buttonStyle()}>
              Pipeline <ArrowUpRight className="text-muted" />
            </ExternalLink>
          )}
          <Link href={preview} prefetch={false} className={buttonStyle(reason === "pipeline" ? "normal" : "primary")}>
            {action}
          </Link>
        </div>
      </div>
    </Callout>
  );
}
