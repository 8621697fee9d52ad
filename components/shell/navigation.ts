import { BrushCleaning, History, Layers, Settings, type LucideIcon } from "lucide-react";

interface Destination {
  label: string;
  href: string;
  icon: LucideIcon;
  /** The paths under which it is the current one. */
  covers: RegExp;
}

/** The top bar and the command palette both list these. */
export const destinations: Destination[] = [
  { label: "Environments", href: "/", icon: Layers, covers: /^\/($|environments\/)/ },
  { label: "Clean-up", href: "/cleanup", icon: BrushCleaning, covers: /^\/cleanup/ },
  { label: "Activity", href: "/activity", icon: History, covers: /^\/activity/ },
  { label: "Settings", href: "/settings", icon: Settings, covers: /^\/settings/ },
];
