"use client";
import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { ChevronDown } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { LayoutSwitch } from "@/components/diff/value-diff";
import { useFullTitle } from "@/components/environment/environment-name";
import { usePageSearch } from "@/components/environment/use-page-search";
import { ChangeList } from "@/components/preview/change-list";
import { Loaded } from "@/components/problems/loaded";
import { buttonStyle } from "@/components/ui/button-style";
import { Section } from "@/components/ui/section";
import { qualifiedName } from "@/lib/model/cluster-names";
import { leadingComponent } from "@/lib/model/component-words";
import type { RevisionSummary } from "@/lib/model/history";
import { shortCommit } from "@/lib/model/text";
import { ComponentTable } from "./component-table";

interface Subject {
  name: string;
  revisions: RevisionSummary[];
}

function hintOf(side: Pick<RevisionSummary, "commit" | "components" | "source">): string {
  const leading = leadingComponent(side);
  return leading ? `${leading.name} ${shortCommit(leading.commit)}` : shortCommit(side.commit ?? "");
}

function Sides({ name, revisions, onPick }: Subject & { onPick: (side: string) => void }): ReactNode {
  const [text, setText] = useState("");
  const fullTitle = useFullTitle();

  const others =
    useQuery({
      ...queries.search(offshoot, { q: text.trim(), limit: 8 }),
      placeholderData: keepPreviousData,
    }).data?.items.filter(({ managed }) => managed) ?? [];
  const choices = [
    ...revisions
      .map((item) => ({
        side: `${name}@${item.revision}`,
        label: `Revision ${item.revision}`,
        hint: hintOf(item),
      }))
      .filter(({ label, hint }) => `${label} ${hint}`.toLowerCase().includes(text.trim().toLowerCase())),
    ...others
      .filter((other) => qualifiedName(other) !== name)
      .map((other) => ({ side: qualifiedName(other), label: fullTitle(other), hint: hintOf(other) })),
  ];
  return (
    <Command label="A revision or another environment" shouldFilter={false}>
      <Command.Input
        value={text}
        onValueChange={setText}
        placeholder="A revision or another environment"
        className="h-10 w-full border-b px-3 outline-none max-sm:text-[1rem]"
      />
      <Command.List hidden={choices.length === 0} className="max-h-72 overflow-y-auto p-1">
        {choices.map(({ side, label, hint }) => (
          <Command.Item key={side} value={side} onSelect={() => onPick(side)} className="option justify-between">
            <span className="truncate">{label}</span> <span className="text-xs text-muted">{hint}</span>
          </Command.Item>
        ))}
      </Command.List>
      {choices.length === 0 && <p className="p-3 text-muted">Nothing matches.</p>}
    </Command>
  );
}

function SidePicker({
  label,
  side,
  onPick,
  ...subject
}: Subject & { label: string; side: string | undefined; onPick: (side: string) => void }): ReactNode {
  const [open, setOpen] = useState(false);
  const own = `${subject.name}@`;
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger className={`${buttonStyle()} max-w-full text-ink`}>
        <span className="font-normal text-muted">{label}</span>{" "}
        <span className="max-w-64 truncate">
          {side?.startsWith(own) ? `Revision ${side.slice(own.length)}` : (side ?? "Choose…")}
        </span>
        <ChevronDown className="text-muted" />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label={`Compare ${label.toLowerCase()}`}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="floating w-80"
        >
          <Sides
            {...subject}
            onPick={(picked) => {
              setOpen(false);
              onPick(picked);
            }}
          />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

export function Compare(subject: Subject): ReactNode {
  const { search, change } = usePageSearch();
  const [newest, earlier] = subject.revisions.map(({ revision }) => `${subject.name}@${revision}`);
  const from = search.from ?? earlier;
  const to = search.to ?? newest;
  const query = useQuery({
    queryKey: ["compare", from, to],
    queryFn: from && to ? () => offshoot.compare({ from, to }) : skipToken,
    gcTime: 0,
  });
  return (
    <div id="compare">
      <Section
        title="Compare"
        aside={
          <>
            <SidePicker {...subject} label="From" side={from} onPick={(side) => void change({ from: side })} />
            <SidePicker {...subject} label="To" side={to} onPick={(side) => void change({ to: side })} />
            <LayoutSwitch />
          </>
        }
      >
        {from && to ? (
          <Loaded query={query} doing="Comparing…">
            {({ changes, ...sides }) => (
              <>
                <ComponentTable {...sides} />
                {changes.every(({ action }) => action === "unchanged") ? (
                  <p className="p-4 text-muted">Their objects are the same.</p>
                ) : (
                  <ChangeList key={`${from} ${to}`} changes={changes} />
                )}
              </>
            )}
          </Loaded>
        ) : (
          <p className="p-4 text-muted">There is only one revision. Choose another environment to compare it with.</p>
        )}
      </Section>
    </div>
  );
}
