"use client";
import { Hourglass, OctagonPause } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { useState, type ReactNode } from "react";
import { environmentAddress, environmentPath } from "@/components/data/addresses";
import { useOverview } from "@/components/data/live";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { useFullTitle } from "@/components/environment/environment-name";
import { Button } from "@/components/ui/button";
import { RelativeTime } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Ending } from "@/lib/model/expiry";
import { count } from "@/lib/model/text";
import { ExtendButton } from "./extend-button";
import { useExpiry } from "./use-lifetime";

const FIRST_SHOWN = 2;
const REFRESH_MS = 5000;

function Endings({ endings }: { endings: Ending[] }): ReactNode {
  const [all, setAll] = useState(false);
  const fullTitle = useFullTitle();

  const hidden = all ? 0 : endings.length - FIRST_SHOWN;
  return (
    <aside aria-label="Your environments that end soon" className="border-b border-warn/30 bg-warn-soft">
      <ul className="page py-1">
        {endings.slice(0, all ? undefined : FIRST_SHOWN).map((ending) => (
          <li key={qualifiedName(ending)} className="flex items-center gap-2">
            <Hourglass className="text-warn" />
            <span className="min-w-0 py-1 wrap-anywhere">
              Your environment{" "}
              <Link href={environmentAddress(qualifiedName(ending))} prefetch={false} className="link font-medium">
                {fullTitle(ending)}
              </Link>{" "}
              {ending.expired ? "has expired, and is removed with its data" : "expires"}{" "}
              <RelativeTime time={ending.endsAt} />.
            </span>
            <ExtendButton environment={ending} look="quiet" />
          </li>
        ))}
        {hidden > 0 && (
          <li className="pl-4">
            <Button look="quiet" onClick={() => setAll(true)}>
              Show {hidden} more
            </Button>
          </li>
        )}
      </ul>
    </aside>
  );
}

/** The brake, for everyone, and the warning to an owner. */
export function LifetimeBanners(): ReactNode {
  const { actor } = useOverview();
  const page = usePathname();
  const { brake, ending = [] } = useExpiry(REFRESH_MS) ?? {};
  const [, review] = useDialogTarget("brake");
  // An environment's own page has a notice of its own.
  const mine = ending.filter(({ name, owner }) => owner === actor && page !== environmentPath(name));
  return (
    <>
      {brake && (
        <aside aria-label="Brake" className="border-b border-bad/30 bg-bad-soft">
          <div className="page flex items-center gap-2 py-1.5">
            <OctagonPause className="text-bad" />
            <p className="min-w-0 flex-1 wrap-anywhere">
              <strong className="font-medium">
                The removal of {count(brake.items.length, "environment")} waits for an admin.
              </strong>{" "}
              <span className="max-sm:hidden">{brake.causes.join(" ")}</span>
            </p>
            <Button onClick={() => review("review")}>Review…</Button>
          </div>
        </aside>
      )}
      {mine.length > 0 && <Endings endings={mine} />}
    </>
  );
}
