"use client";
import { TriangleAlert } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { useOverview } from "@/components/data/live";

/** Says that a control namespace is gone, and then that it has left environments without records. */
export function LossBanner(): ReactNode {
  const { losses = [] } = useOverview();
  const mayRecover = useDenial("cleanUp", { project: null }) === undefined;
  return losses.map(({ cluster, namespace, gone }) => (
    <aside
      key={cluster ?? ""}
      aria-label={`Lost records${cluster ? ` in ${cluster}` : ""}`}
      className="border-b border-warn/30 bg-warn-soft"
    >
      <p className="page flex gap-2 py-2 wrap-anywhere">
        <TriangleAlert className="mt-[3px] text-warn" />
        <span>
          <strong className="font-medium">
            The control namespace {namespace}
            {cluster && ` of ${cluster}`} {gone ? "is gone." : "is new, and some environments have no record in it."}
          </strong>{" "}
          {gone ? "Its environments still run, and nothing expires." : "They still run."}{" "}
          {mayRecover ? (
            <>
              Restore it from a backup, or{" "}
              <Link href="/cleanup?reason=leftover" prefetch={false} className="link">
                recover them in Clean-up
              </Link>
              .
            </>
          ) : (
            "Launch a branch to get its environment back, or tell an operator."
          )}
        </span>
      </p>
    </aside>
  ));
}
