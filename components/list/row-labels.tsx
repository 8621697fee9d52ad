import clsx from "clsx";
import { Tag } from "lucide-react";
import type { ReactNode } from "react";
import { Menu, MenuItem } from "@/components/ui/menu";

const target = "group relative z-10 flex h-6 min-w-6 items-center -outline-offset-2";
const pill = "truncate rounded-full border px-1.5 group-hover:border-control group-hover:text-ink";

interface Props {
  labels: Record<string, string>;
  /** How many fit in a narrow column. A wide one shows one more. */
  room: number;
  onLabel: (label: string) => void;
}

/** The labels that fit, and the number of the others, which opens a menu of all. It must be inside a `@container`. */
export function RowLabels({ labels, room, onLabel }: Props): ReactNode {
  const all = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  const left = all.length - room;
  const counter = (
    <button
      type="button"
      title={all.join("\n")}
      className={clsx(target, "shrink-0", left === 1 && "@min-[16rem]:hidden")}
    >
      <span className={pill}>
        <span className="@min-[16rem]:hidden">+{left}</span>
        <span className="@max-[16rem]:hidden">+{left - 1}</span> <span className="sr-only">more labels</span>
      </span>
    </button>
  );
  return (
    <>
      {all.slice(0, room + 1).map((label, index) => (
        <button
          key={label}
          type="button"
          title={`Filter by ${label}`}
          onClick={() => onLabel(label)}
          className={clsx(target, index === room && "@max-[16rem]:hidden")}
        >
          <span className={pill}>{label}</span>
        </button>
      ))}
      {left > 0 && (
        <Menu align="start" trigger={counter}>
          {all.map((label) => (
            <MenuItem key={label} action={{ label, icon: Tag, run: () => onLabel(label) }} />
          ))}
        </Menu>
      )}
    </>
  );
}
