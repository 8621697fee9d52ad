"use client";
import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/field";
import type { Labels } from "@/lib/model/selector";
import type { Draft, EditDraft, LabelRow } from "./draft";

type Edited = NonNullable<Draft["labels"]>;

/** The rows that show `base` with these changes, in which an empty value takes a label off. */
export function editedLabels(base: Labels, changes: Labels = {}): Edited {
  return { base, rows: Object.entries({ ...base, ...changes }).filter(([, value]) => value !== "") };
}

export function wantedLabels({ rows }: Edited): Labels {
  return Object.fromEntries(rows.map(([key, value]) => [key.trim(), value.trim()]));
}

/** What a request needs to turn `base` into `wanted`. */
export function labelChanges(base: Labels, wanted: Labels): Labels {
  const removed = Object.fromEntries(Object.keys(base).map((key) => [key, ""]));
  return Object.fromEntries(Object.entries({ ...removed, ...wanted }).filter(([key, value]) => base[key] !== value));
}

export function LabelFields({ labels, edit }: { labels: Edited; edit: EditDraft }): ReactNode {
  const change = (next: (rows: LabelRow[]) => LabelRow[]): void =>
    edit(({ labels: { base, rows } = labels }) => ({ labels: { base, rows: next(rows) } }));
  const type = (index: number, part: 0 | 1, text: string): void =>
    change((rows) => rows.map((row, at) => (at !== index ? row : part === 0 ? [text, row[1]] : [row[0], text])));
  return (
    <div className="space-y-2">
      {labels.rows.map(([key, value], index) => (
        <div key={index} className="flex items-center gap-2">
          <Input
            aria-label={`Key of label ${index + 1}`}
            placeholder="team"
            required
            value={key}
            onChange={({ target }) => type(index, 0, target.value)}
          />
          <span className="text-muted">=</span>
          <Input
            aria-label={`Value of label ${index + 1}`}
            placeholder="checkout"
            required
            value={value}
            onChange={({ target }) => type(index, 1, target.value)}
          />
          <Button
            look="quiet"
            icon={X}
            aria-label={`Remove label ${key || index + 1}`}
            onClick={() => change((rows) => rows.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button icon={Plus} onClick={() => change((rows) => [...rows, ["", ""]])}>
        Add a label
      </Button>
    </div>
  );
}
