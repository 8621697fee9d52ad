import { Monitor, Moon, Plus, Settings, Sun } from "lucide-react";
import { useRouter } from "next/navigation";
import { useDenial } from "@/components/access/use-rights";
import { useOverview } from "@/components/data/live";
import { sectionsFor } from "@/components/settings/sections";
import { signOut } from "@/components/shell/account-menu";
import { destinations } from "@/components/shell/navigation";
import { chooseTheme } from "@/components/shell/theme";
import type { MenuAction } from "@/components/ui/menu";

/** What can be done from any page. */
export function useGeneralCommands(): MenuAction[] {
  const router = useRouter();
  const go = (address: string) => () => router.push(address);
  return [
    { label: "Launch branch", icon: Plus, refusal: useDenial("launch"), run: go("/launch") },
    ...destinations.map(({ label, icon, href }) => ({ label: `Go to ${label}`, icon, run: go(href) })),
    ...sectionsFor(useOverview()).map(({ name, label }) => ({
      label: `Go to Settings: ${label}`,
      icon: Settings,
      run: go(`/settings?tab=${name}`),
    })),
    { label: "Light theme", icon: Sun, run: () => chooseTheme("light") },
    { label: "Dark theme", icon: Moon, run: () => chooseTheme("dark") },
    { label: "System theme", icon: Monitor, run: () => chooseTheme("system") },
    signOut,
  ];
}
