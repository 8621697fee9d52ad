"use client";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { Command } from "cmdk";
import { List, Search } from "lucide-react";
import { useParams, useRouter } from "next/navigation";
import { Dialog } from "radix-ui";
import { useState, type KeyboardEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { useEnvironmentActions } from "@/components/actions/environment-actions";
import { environmentAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { useFullTitle } from "@/components/environment/environment-name";
import { DialogFrame } from "@/components/ui/dialog";
import type { MenuAction } from "@/components/ui/menu";
import { Name } from "@/components/ui/name";
import { qualifiedName, splitQualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import { titleOf } from "@/lib/model/names";
import { CommandOption, EnvironmentOption, Group } from "./options";
import { screenCommands } from "./screen-commands";
import { useGeneralCommands } from "./use-commands";
import { useFound } from "./use-found";

function Hint({ name, children }: { name: string; children: string }): ReactNode {
  return (
    <span>
      <kbd className="mr-1 rounded border bg-surface px-1 font-sans">{name}</kbd> {children}
    </span>
  );
}

function Palette({ onClose }: { onClose: () => void }): ReactNode {
  const router = useRouter();
  const { name } = splitQualifiedName(useParams<{ name?: string }>().name?.replace("%40", "@") ?? "");
  const [text, setText] = useState("");
  const [pointedAt, setPointedAt] = useState("");
  /** The environment whose actions alone are listed. */
  const [entered, setEntered] = useState<Environment>();
  const [onScreen] = useState(screenCommands);
  const found = useFound(entered ? "" : text);
  // The address need not say which cluster the page's environment is in.
  const shown = useQueryClient()
    .getQueriesData<Environment>({
      queryKey: ["environment"],
      type: "active",
      predicate: ({ queryKey }) => queryKey[2] === "detail",
    })
    .find(([, page]) => page?.name === name)?.[1];
  const here = useQuery({ ...queries.detail(offshoot, shown ? qualifiedName(shown) : name), enabled: false }).data;
  const own = useEnvironmentActions(entered ?? here);
  const general = useGeneralCommands();
  const fullTitle = useFullTitle();

  const words = text.toLowerCase().split(/\s+/);
  const commands = (entered ? own : [...own, ...onScreen, ...general]).filter(
    ({ label }, index, all) =>
      all.findIndex((other) => other.label === label) === index &&
      words.every((word) => label.toLowerCase().includes(word)),
  );
  const rows = entered ? [] : found.rows;
  const showAll: MenuAction = {
    label: `Show all ${found.total.toLocaleString("en")} in the list`,
    icon: List,
    run: () => router.push(`/?${new URLSearchParams({ q: text })}`),
  };
  const more = text && !entered && found.total > rows.length ? [showAll] : [];

  const usable = commands.flatMap(({ label, refusal }) => (refusal ? [] : label));
  const named = [...rows.map((row) => qualifiedName(row)), ...more.map(({ label }) => label)];
  // Part of a command's name must not run it while a branch has that text too: "sign" is not yet "Sign out".
  const wanted = text.trim().toLowerCase();
  const spelledOut = usable.find((label) => label.toLowerCase().replace(/…$/, "") === wanted);
  const isTitled = (row: Environment | undefined): boolean =>
    Boolean(row && titleOf(row).toLowerCase().includes(wanted));
  const commandsLead = wanted !== "" && (spelledOut !== undefined || !isTitled(rows[0]));
  const values = commandsLead ? [...usable, ...named] : [...named, ...usable];
  const value = values.includes(pointedAt) ? pointedAt : (spelledOut ?? values[0] ?? "");
  const pointedRow = rows.find((row) => qualifiedName(row) === value);
  // The newest environments stand first, and would push the commands down as they arrive.
  const opening = !text && !entered && found.searching;
  const isEmpty = opening || rows.length + commands.length === 0;

  function choose(run: () => void): void {
    flushSync(onClose);
    // By then the focus is back where it was, and a dialog that opens will return it there.
    setTimeout(run);
  }
  const open = (row: Environment | undefined): void =>
    row && choose(() => router.push(environmentAddress(qualifiedName(row))));
  function chooseBest(row: Environment | undefined): void {
    const command = commands.find(({ refusal }) => !refusal);
    if (command && !isTitled(row)) choose(command.run);
    else open(row);
  }

  function type(next: string): void {
    setText(next);
    setPointedAt("");
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Tab" && !event.shiftKey && pointedRow) {
      setEntered(pointedRow);
      type("");
    } else if (event.key === "Backspace" && entered && !text) setEntered(undefined);
    // Somebody who types a name and Enter may be quicker than the search.
    else if (event.key === "Enter" && text && !entered && found.searching && !spelledOut && !pointedAt)
      void found.first().then(chooseBest);
    else return;
    event.preventDefault();
  }

  const option = (action: MenuAction): ReactNode => (
    <CommandOption key={action.label} action={action} onSelect={() => choose(action.run)} />
  );
  const groups = [
    <Group key="environments" heading="Environments">
      {[
        ...rows.map((row) => <EnvironmentOption key={qualifiedName(row)} row={row} onSelect={() => open(row)} />),
        ...more.map(option),
      ]}
    </Group>,
    <Group key="commands" heading="Commands">
      {commands.map(option)}
    </Group>,
  ];

  return (
    <DialogFrame onClose={onClose}>
      <Dialog.Title className="sr-only">Command palette</Dialog.Title>
      <Command
        label={entered ? `Actions for ${fullTitle(entered)}` : "Find an environment or a command"}
        shouldFilter={false}
        loop
        vimBindings={false}
        value={value}
        onValueChange={(next) => next !== value && setPointedAt(next)}
        onKeyDown={onKeyDown}
        className="flex h-112 min-h-0 flex-col"
      >
        <div className="flex items-center gap-2.5 border-b px-4">
          <Search className="text-muted" />
          {entered && (
            <Name className="max-w-3/5 shrink-0 rounded bg-wash px-1.5 font-medium">{fullTitle(entered)}</Name>
          )}
          <Command.Input
            value={text}
            onValueChange={type}
            placeholder={entered ? "Find an action" : "Find an environment or a command"}
            className="h-12 min-w-0 flex-1 text-base outline-none max-sm:text-[1rem]"
          />
        </div>
        <Command.List hidden={isEmpty} className="flex-1 scroll-py-8 overflow-y-auto p-1.5">
          {!opening && (commandsLead ? groups.toReversed() : groups)}
        </Command.List>
        {isEmpty && (
          <p role="status" className="flex-1 p-6 text-center text-muted wrap-anywhere">
            {(!entered && (found.fault ?? (found.searching && "Searching…"))) || "Nothing matches."}
          </p>
        )}
        <p className="flex gap-4 border-t bg-canvas px-4 py-2 text-xs text-muted max-sm:hidden">
          <Hint name="Enter">Choose</Hint>
          {pointedRow && <Hint name="Tab">Its actions</Hint>}
          {entered && <Hint name="Backspace">Back</Hint>}
        </p>
      </Command>
    </DialogFrame>
  );
}

export function PaletteHost({ open, onClose }: { open: boolean; onClose: () => void }): ReactNode {
  return open && <Palette onClose={onClose} />;
}
