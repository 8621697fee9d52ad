import type { ReactNode } from "react";
import { withData } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { queries } from "@/components/data/queries";
import { SettingsScreen } from "@/components/settings/settings-screen";

export default async function SettingsPage(): Promise<ReactNode> {
  const offshoot = await signedIn();
  return withData(<SettingsScreen />, (cache) => cache.prefetchQuery(queries.inbox(offshoot)));
}
