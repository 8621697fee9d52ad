"use client";
import { LogOut } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { useState, type ReactNode } from "react";
import { leave } from "@/components/access/leave";
import { useOverview } from "@/components/data/live";
import { announceError } from "@/components/problems/error-notice";
import { Menu, MenuChoices, MenuItem, type MenuAction } from "@/components/ui/menu";
import { describeRoles } from "@/lib/model/access";
import { chooseTheme, readTheme, themes, type Theme } from "./theme";

const themeLabels: Record<Theme, string> = { system: "Same as the system", light: "Light", dark: "Dark" };

export const signOut: MenuAction = {
  label: "Sign out",
  icon: LogOut,
  run: () => void leave().catch((error) => announceError("You are still signed in", error)),
};

function ThemeChoices(): ReactNode {
  const [theme, setTheme] = useState(() => readTheme(document.documentElement.dataset.theme));
  return (
    <MenuChoices
      value={theme}
      choices={themes.map((value) => ({ value, label: themeLabels[value] }))}
      onChange={(next) => {
        chooseTheme(next ?? "system");
        setTheme(next ?? "system");
      }}
    />
  );
}

export function AccountMenu(): ReactNode {
  const { actor, cluster, clusters, rights } = useOverview();
  return (
    <Menu
      trigger={
        <button
          type="button"
          aria-label={`Account of ${actor}`}
          className="grid size-8 shrink-0 place-items-center rounded-full border border-edge bg-wash font-medium uppercase"
        >
          {[...actor][0]}
        </button>
      }
    >
      <DropdownMenu.Label className="px-2 py-1.5 wrap-anywhere">
        <span className="block font-medium">{actor}</span>
        <span className="block text-xs text-muted first-letter:uppercase">{describeRoles(rights)}</span>
        {!clusters && <span className="text-xs text-muted">Cluster: {cluster}</span>}
      </DropdownMenu.Label>
      <DropdownMenu.Separator className="-mx-1 my-1 border-t" />
      <DropdownMenu.Label className="px-2 py-1 text-xs text-muted">Theme</DropdownMenu.Label>
      <ThemeChoices />
      <DropdownMenu.Separator className="-mx-1 my-1 border-t" />
      <MenuItem action={signOut} />
    </Menu>
  );
}
