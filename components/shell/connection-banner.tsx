"use client";
import { WifiOff } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { Prose } from "@/components/ui/prose";

/** Most who see it can only wait, so the cause is folded away. */
export function ConnectionBanner(): ReactNode {
  const { message, fix, signedOut } = useOverview().connection;
  const [open, setOpen] = useState(false);
  const cause = [message, fix].filter(Boolean).join(" ");
  return (
    <div className="border-b border-warn/30 bg-warn-soft">
      <div className="page flex gap-2 py-2 wrap-anywhere">
        <WifiOff className="mt-[3px] text-warn" />
        {signedOut ? (
          <p>
            <strong className="font-medium">{message}</strong>{" "}
            <button type="button" className="link" onClick={() => location.reload()}>
              Sign in again
            </button>
          </p>
        ) : (
          <div className="min-w-0">
            <p>
              <strong className="font-medium">The connection is lost.</strong> This page catches up by itself.{" "}
              {cause && (
                <button type="button" className="link" aria-expanded={open} onClick={() => setOpen(!open)}>
                  See why
                </button>
              )}
            </p>
            {open && (
              <p className="mt-1">
                <Prose>{cause}</Prose>
              </p>
            )}
          </div>
        )}
      </div>
    </div>
  );
}
