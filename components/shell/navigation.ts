import { BrushCleaning, ChartColumn, History, Layers, Settings, type LucideIcon } from "lucide-react";

interface Destination {
  label: string;
  href: string;
  icon: LucideIcon;
  /** The paths under which it is the current one in the top bar. Without this it is not in the bar. */
  covers?: RegExp;
}

/** The command palette lists these. */
export const destinations: Destination[] = [
  { label: "Environments", href: "/", icon: Layers, covers: /^\/($|environments\/)/ },
  { label: "Clean-up", href: "/cleanup", icon: BrushCleaning, covers: /^\/(cleanup|usage)/ },
  { label: "Usage", href: "/usage", icon: ChartColumn },
  { label: "Activity", href: "/activity", icon: History, covers: /^\/activity/ },
  { label: "Settings", href: "/settings", icon: Settings, covers: /^\/settings/ },
];
