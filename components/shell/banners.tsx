"use client";
import { FlaskConical, TriangleAlert } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { OutageBanner } from "@/components/clusters/outage";
import { useOverview } from "@/components/data/live";
import { ConnectionBanner } from "./connection-banner";
import { LossBanner } from "./loss-banner";

export function Banners(): ReactNode {
  const { simulated, connection, editRefused } = useOverview();
  const isAdmin = useDenial("administer") === undefined;
  return (
    <>
      {simulated && (
        <aside aria-label="Sandbox" className="border-b bg-picked text-xs text-muted">
          <p className="page flex gap-2 py-1.5">
            <FlaskConical className="mt-px text-focus" />
            <span>
              <strong className="font-medium text-ink">Sandbox.</strong> The cluster is real, but its pods are simulated
              <span className="max-sm:hidden">: no container runs</span>.
            </span>
          </p>
        </aside>
      )}
      <LossBanner />
      {editRefused && isAdmin && (
        <aside aria-label="Refused edit" className="border-b border-warn/30 bg-warn-soft">
          <p className="page flex gap-2 py-2">
            <TriangleAlert className="mt-[3px] text-warn" />
            <span>
              <strong className="font-medium">The last edit of offshoot.yaml is not in use.</strong>{" "}
              <Link href="/settings?tab=projects" className="link">
                See why
              </Link>
            </span>
          </p>
        </aside>
      )}
      <div role="status" aria-label="Connection" className="sticky top-0 z-30">
        {(connection.connected || connection.clusters) && <OutageBanner />}
        {!connection.connected && !connection.clusters && <ConnectionBanner />}
      </div>
    </>
  );
}
