import type { ReactNode } from "react";
import { Checkbox } from "@/components/ui/checkbox";
import type { Toggle } from "./use-selection";

interface Props {
  name: string;
  title: string;
  selected: boolean;
  onToggle: Toggle;
}

/** With Shift, a click or the space bar takes a range. */
export function RowCheckbox({ name, title, selected, onToggle }: Props): ReactNode {
  return (
    <Checkbox
      aria-label={`Select ${title}`}
      checked={selected}
      onChange={({ nativeEvent }) => onToggle(name, nativeEvent instanceof MouseEvent && nativeEvent.shiftKey)}
    />
  );
}
