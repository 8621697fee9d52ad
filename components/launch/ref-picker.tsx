"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { ChevronDown } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { useSettled } from "@/components/data/use-settled";
import { toOffshootError } from "@/lib/model/error";

interface Props {
  project: string;
  component: string;
  /** A branch, tag or commit. Empty leaves the choice to the environment's branch. */
  value: string;
  onChange: (value: string) => void;
}

const AUTOMATIC = "Automatic";

function Refs({ project, component, value, onChange }: Props): ReactNode {
  const [text, setText] = useState("");
  const [pointed, setPointed] = useState({ among: "", ref: "" });
  const typed = text.trim();
  const search = useSettled(typed, 80);
  const query = useQuery({
    queryKey: ["branches", project, search, component],
    queryFn: () => offshoot.componentBranches(project, component, search || undefined),
    placeholderData: keepPreviousData,
    staleTime: 2000,
  });
  // Enter may come before the answer to what was typed, and must not pick from the answer before.
  const branches = (query.data?.items ?? []).filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()));
  const isListed = branches.some(({ name }) => name === typed);
  const choices = [
    ...(typed === "" ? [{ ref: "", label: AUTOMATIC, hint: value && `Clears ${value}` }] : []),
    ...branches.map(({ name, message }) => ({ ref: name, label: name, hint: message })),
    ...(typed === "" || isListed ? [] : [{ ref: typed, label: typed, hint: "Use this tag or commit" }]),
  ];
  const among = `${typed} ${query.isPlaceholderData}`;
  const current = choices.find(({ ref }) => pointed.among === among && ref === pointed.ref) ?? choices[0];
  return (
    <Command
      label={`A branch, tag or commit of ${component}`}
      shouldFilter={false}
      // The colon keeps the value of the automatic choice from being empty.
      value={`:${current?.ref}`}
      onValueChange={(item) => setPointed({ among, ref: item.slice(1) })}
    >
      <Command.Input
        value={text}
        onValueChange={setText}
        maxLength={255}
        placeholder="A branch, tag or commit"
        className="h-10 w-full border-b px-3 outline-none max-sm:text-[1rem]"
      />
      <Command.List className="max-h-64 overflow-y-auto p-1">
        {choices.map(({ ref, label, hint }) => (
          <Command.Item key={ref} value={`:${ref}`} onSelect={() => onChange(ref)} className="option justify-between">
            <span className="max-w-full shrink-0 truncate">{label}</span>{" "}
            <span className="truncate text-xs text-muted">{hint}</span>
          </Command.Item>
        ))}
      </Command.List>
      {(query.isPending || query.error) && (
        <p role="status" className="border-t px-3 py-2 text-xs text-muted wrap-anywhere">
          {query.error ? toOffshootError(query.error).message : "Fetching the branches…"}
        </p>
      )}
    </Command>
  );
}

/** Sets one component to a branch, tag or commit. */
export function RefPicker({ id, hint, ...props }: Props & { id: string; hint: string }): ReactNode {
  const [open, setOpen] = useState(false);
  const { component, value, onChange } = props;
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger
        id={id}
        aria-label={`${component}: ${value || AUTOMATIC}`}
        aria-describedby={hint}
        className="field flex min-w-0 items-center justify-between gap-2 text-left"
      >
        <span className="truncate">{value || AUTOMATIC}</span>
        <ChevronDown className="text-muted" />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label={`Set ${component}`}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="floating w-(--radix-popover-trigger-width) min-w-72"
        >
          <Refs
            {...props}
            onChange={(ref) => {
              setOpen(false);
              onChange(ref);
            }}
          />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
