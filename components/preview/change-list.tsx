"use client";
import clsx from "clsx";
import { ChevronRight, Database, Lock } from "lucide-react";
import { memo, useDeferredValue, useState, type ReactNode } from "react";
import type { Layout } from "@/components/diff/rows";
import { useLayout, ValueDiff } from "@/components/diff/value-diff";
import { Prose } from "@/components/ui/prose";
import { SearchField } from "@/components/ui/search-field";
import { ShowMore } from "@/components/ui/show-more";
import { objectLabel } from "@/lib/model/names";
import type { Change, FieldChange } from "@/lib/model/plan";
import { ActionTag, byAction } from "./action-tag";

const openedAtFirst = 12;
const filteredFrom = 30;
const largeDiff = 20_000;
const heading = "flex w-full items-start gap-2 px-3 py-2.5 text-left -outline-offset-2";

/** Offshoot's own annotations, which restart a workload. They follow the fields that the reader changed. */
const isStamp = ({ path }: FieldChange): boolean => /template\.metadata\.annotations\W+offshoot\.dev\//.test(path);

function Field({ field, layout }: { field: FieldChange; layout: Layout }): ReactNode {
  const { path, before, after, hidden } = field;
  const unreadable = hidden && JSON.stringify(before) === JSON.stringify(after);
  return (
    <div className="border-t first:border-t-0">
      <p className="flex flex-wrap items-center gap-x-3 bg-canvas px-3 py-1 text-xs leading-5 text-muted">
        <code className="wrap-anywhere">{path}</code>
        {isStamp(field) && <span>Set by Offshoot, to restart the pods</span>}
        {hidden && (
          <span className="flex items-center gap-1">
            <Lock className="size-3" /> {unreadable ? "Changes, but the value is secret" : "Secret values are hidden"}
          </span>
        )}
      </p>
      {!unreadable && <ValueDiff before={before} after={after} layout={layout} />}
    </div>
  );
}

const ChangeItem = memo(function ChangeItem({
  change,
  early,
  layout,
}: {
  change: Change;
  early: boolean;
  layout: Layout;
}): ReactNode {
  const { action, fields, yaml, consequences, managedBy, losesData, file, line } = change;
  const [open, setOpen] = useState(
    () => early && action !== "create" && fields.length > 0 && JSON.stringify(fields).length < largeDiff,
  );
  const opens = fields.length > 0 || yaml !== undefined;
  const remarks = [
    ...(managedBy && !consequences.some((text) => text.includes(managedBy)) ? [`Managed by ${managedBy}`] : []),
    ...consequences,
  ];
  const title = (
    <>
      <ChevronRight className={clsx("mt-[3px] text-muted", open && "rotate-90", !opens && "invisible")} />
      <ActionTag action={action} />{" "}
      <span className="flex min-w-0 flex-1 flex-wrap gap-x-3 wrap-anywhere">
        <span className="font-medium">{objectLabel(change)}</span>{" "}
        {losesData && (
          <span className="flex items-center gap-1 text-bad">
            <Database /> Stored data is lost
          </span>
        )}
        <span className="text-muted">
          <Prose>{remarks.join(" · ")}</Prose>
        </span>
      </span>{" "}
      {file && (
        <span className="max-w-64 truncate font-mono text-xs leading-5 text-muted max-md:hidden">
          {line ? `${file}:${line}` : file}
        </span>
      )}
    </>
  );
  return (
    <li>
      {opens ? (
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
          className={clsx(heading, "hover:bg-canvas")}
        >
          {title}
        </button>
      ) : (
        <div className={heading}>{title}</div>
      )}
      {open && (
        <div className="mx-3 mb-3 overflow-hidden rounded-md border sm:ml-8.5">
          {yaml !== undefined ? (
            <ValueDiff before={null} after={yaml} layout="unified" />
          ) : (
            <ShowMore items={fields.toSorted((a, b) => Number(isStamp(a)) - Number(isStamp(b)))} step={30} noun="field">
              {(shown) => shown.map((field, index) => <Field key={index} field={field} layout={layout} />)}
            </ShowMore>
          )}
        </div>
      )}
    </li>
  );
});

function Items({ changes }: { changes: Change[] }): ReactNode {
  const layout = useLayout();
  return (
    <ShowMore items={changes} step={100} noun="object">
      {(shown) => (
        <ul className="divide-y">
          {shown.map((change, index) => (
            <ChangeItem
              key={`${change.apiVersion} ${change.namespace} ${objectLabel(change)} ${change.consequences[0]}`}
              change={change}
              early={index < openedAtFirst}
              layout={layout}
            />
          ))}
        </ul>
      )}
    </ShowMore>
  );
}

/** Deletions first. A diff is worked out only when its object is opened. */
export const ChangeList = memo(function ChangeList({ changes }: { changes: Change[] }): ReactNode {
  const [showUnchanged, setShowUnchanged] = useState(false);
  const [filter, setFilter] = useState("");
  const wanted = useDeferredValue(filter).trim().toLowerCase();
  const matching = changes.filter((change) =>
    `${change.action} ${objectLabel(change)} ${change.file ?? ""}`.toLowerCase().includes(wanted),
  );
  const changed = byAction(matching).flatMap((group) => (group.action === "unchanged" ? [] : group.changes));
  const unchanged = matching.filter((change) => change.action === "unchanged");
  return (
    <div className="divide-y overflow-hidden rounded-b-lg">
      {changes.length >= filteredFrom && (
        <div className="p-1.5">
          <SearchField
            aria-label="Filter the changes"
            placeholder="Filter by name, kind, file or action"
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
        </div>
      )}
      {wanted && matching.length === 0 && <p className="p-4 text-muted">No object matches.</p>}
      {changed.length > 0 && <Items changes={changed} />}
      {unchanged.length > 0 && (
        <button
          type="button"
          aria-expanded={showUnchanged}
          onClick={() => setShowUnchanged(!showUnchanged)}
          className={clsx(heading, "text-muted hover:bg-canvas")}
        >
          <ChevronRight className={clsx("mt-[3px]", showUnchanged && "rotate-90")} />
          {unchanged.length.toLocaleString("en")} unchanged
        </button>
      )}
      {showUnchanged && unchanged.length > 0 && <Items changes={unchanged} />}
    </div>
  );
});
