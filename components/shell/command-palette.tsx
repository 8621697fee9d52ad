"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { Monitor, Moon, Plus, Search, Sun } from "lucide-react";
import { useParams, useRouter } from "next/navigation";
import { Dialog } from "radix-ui";
import { useEffect, useState, useSyncExternalStore, type ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { useEnvironmentActions } from "@/components/actions/environment-actions";
import { environmentAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { DialogFrame } from "@/components/ui/dialog";
import type { MenuAction } from "@/components/ui/menu";
import { StatusLabel } from "@/components/ui/status";
import { destinations } from "./navigation";
import { chooseTheme } from "./theme";

const group =
  "**:[[cmdk-group-heading]]:px-2 **:[[cmdk-group-heading]]:py-1.5 **:[[cmdk-group-heading]]:text-xs **:[[cmdk-group-heading]]:text-muted";

function Palette({ onClose }: { onClose: () => void }): ReactNode {
  const router = useRouter();
  const { name = "" } = useParams<{ name?: string }>();
  const [text, setText] = useState("");
  const [pointedAt, setPointedAt] = useState("");
  const words = text.toLowerCase().split(/\s+/);
  const fits = (label: string): boolean => words.every((word) => label.toLowerCase().includes(word));

  const search = useQuery({ ...queries.search(offshoot, text.trim()), placeholderData: keepPreviousData });
  const found = (search.data?.items ?? []).filter(
    (row) => !search.isPlaceholderData || fits(`${row.branch} ${row.name}`),
  );
  const here = useQuery({ ...queries.detail(offshoot, name), enabled: false }).data;
  const general: MenuAction[] = [
    { label: "Launch branch", icon: Plus, refusal: useDenial("launch"), run: () => router.push("/launch") },
    ...destinations.map(({ label, icon, href }) => ({ label: `Go to ${label}`, icon, run: () => router.push(href) })),
    { label: "Light theme", icon: Sun, run: () => chooseTheme("light") },
    { label: "Dark theme", icon: Moon, run: () => chooseTheme("dark") },
    { label: "System theme", icon: Monitor, run: () => chooseTheme("system") },
  ];
  const actions = [...useEnvironmentActions(here), ...general].filter(
    (action) => !action.refusal && fits(action.label),
  );

  // Commands lead once something is typed, since results that arrive later must not take over Enter.
  const values = [...actions.map(({ label }) => label), ...found.map((row) => row.name)];
  const first = text ? values[0] : (found[0]?.name ?? values[0]);
  const choose = (run: () => void): void => {
    onClose();
    run();
  };

  const environments = found.length > 0 && (
    <Command.Group key="environments" heading="Environments" className={group}>
      {found.map((row) => (
        <Command.Item
          key={row.name}
          value={row.name}
          className="option"
          onSelect={() => choose(() => router.push(environmentAddress(row.name)))}
        >
          <span className="truncate font-medium">{row.branch ?? row.name}</span>
          <span className="mr-auto truncate text-muted">{row.project}</span>
          <StatusLabel status={row.status} />
        </Command.Item>
      ))}
    </Command.Group>
  );
  const commands = actions.length > 0 && (
    <Command.Group key="commands" heading="Commands" className={group}>
      {actions.map(({ label, icon: Icon, run }) => (
        <Command.Item key={label} value={label} className="option" onSelect={() => choose(run)}>
          <Icon className="text-muted" />
          {label}
        </Command.Item>
      ))}
    </Command.Group>
  );

  return (
    <DialogFrame onClose={onClose}>
      <Dialog.Title className="sr-only">Command palette</Dialog.Title>
      <Command
        label="Find an environment or a command"
        shouldFilter={false}
        loop
        value={values.includes(pointedAt) ? pointedAt : (first ?? "")}
        onValueChange={setPointedAt}
        className="flex min-h-0 flex-col"
      >
        <div className="flex items-center gap-2.5 border-b px-4">
          <Search className="text-muted" />
          <Command.Input
            value={text}
            onValueChange={setText}
            placeholder="Find an environment or a command"
            className="h-12 flex-1 text-base outline-none max-sm:text-[1rem]"
          />
        </div>
        <Command.List hidden={values.length === 0} className="overflow-y-auto p-1.5">
          {text ? [commands, environments] : [environments, commands]}
        </Command.List>
        {values.length === 0 && (
          <p role="status" className="p-6 text-center text-muted">
            {search.error?.message ?? (search.isFetching ? "Searching…" : "Nothing matches.")}
          </p>
        )}
      </Command>
    </DialogFrame>
  );
}

export function CommandPalette(): ReactNode {
  const [open, setOpen] = useState(false);
  const shortcut = useSyncExternalStore(
    () => () => undefined,
    () => (/Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ K" : "Ctrl K"),
    () => "",
  );

  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (!(event.metaKey || event.ctrlKey) || event.key.toLowerCase() !== "k") return;
      event.preventDefault();
      setOpen((was) => !was);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  return (
    <>
      <Button
        icon={Search}
        aria-keyshortcuts="Control+K Meta+K"
        onClick={() => setOpen(true)}
        className="font-normal! text-muted sm:w-44"
      >
        <span className="mr-auto max-sm:sr-only">Go to…</span>
        <kbd aria-hidden className="font-sans text-xs max-sm:hidden">
          {shortcut}
        </kbd>
      </Button>
      {open && <Palette onClose={() => setOpen(false)} />}
    </>
  );
}
