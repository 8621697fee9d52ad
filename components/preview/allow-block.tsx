"use client";
import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { copyText } from "@/components/ui/copy";
import { Prose } from "@/components/ui/prose";
import { ALLOW_ADVICE } from "@/lib/model/plan";

export function AllowBlock({ yaml }: { yaml: string | undefined }): ReactNode {
  if (!yaml) return null;
  return (
    <section aria-label="What to allow" className="card space-y-2 px-4 py-3">
      <div className="flex items-start justify-between gap-4">
        <p className="py-1">
          <Prose>{ALLOW_ADVICE}</Prose>
        </p>
        <Button look="quiet" icon={Copy} onClick={() => void copyText(yaml, "the YAML")}>
          Copy
        </Button>
      </div>
      <pre
        role="group"
        aria-label="YAML"
        tabIndex={0}
        className="overflow-x-auto rounded-md border bg-canvas p-3 text-xs leading-5"
      >
        {yaml}
      </pre>
    </section>
  );
}
