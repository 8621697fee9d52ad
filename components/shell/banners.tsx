"use client";
import { FlaskConical, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { Prose } from "@/components/ui/prose";

export function Banners(): ReactNode {
  const { simulated, connection } = useOverview();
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
      <div role="status" aria-label="Connection" className="sticky top-0 z-30">
        {!connection.connected && (
          <div className="border-b border-warn/30 bg-warn-soft">
            <p className="page flex gap-2 py-2 wrap-anywhere">
              <WifiOff className="mt-[3px] text-warn" />
              <span>
                <strong className="font-medium">
                  {connection.message ?? "The connection to the cluster is lost."}
                </strong>{" "}
                {connection.signedOut ? (
                  <button type="button" className="link" onClick={() => location.reload()}>
                    Sign in again
                  </button>
                ) : (
                  <Prose>{[connection.fix, "This page catches up by itself."].filter(Boolean).join(" ")}</Prose>
                )}
              </span>
            </p>
          </div>
        )}
      </div>
    </>
  );
}
