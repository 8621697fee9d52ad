import type { ReactNode } from "react";
import type { Status } from "@/lib/model/environment";
import { capitalise, shorten } from "@/lib/model/text";
import { statusLooks } from "./status";

/** The browser tab's title and icon. Each screen renders exactly one. */
export function PageTitle({ title, status }: { title: string; status?: Status }): ReactNode {
  const look = status && statusLooks[status];
  return (
    <>
      <title>{[status && capitalise(status), shorten(title, 120), "Offshoot"].filter(Boolean).join(" · ")}</title>
      <link rel="icon" type="image/svg+xml" href={`/icons/${look?.tabIcon ?? "offshoot"}.svg`} />
    </>
  );
}
