import clsx from "clsx";
import { CircleX, Info, TriangleAlert } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

const looks = {
  bad: { icon: CircleX, box: "border-bad/30 bg-bad-soft", colour: "text-bad" },
  warn: { icon: TriangleAlert, box: "border-warn/30 bg-warn-soft", colour: "text-warn" },
  busy: { icon: Info, box: "border-busy/30 bg-busy-soft", colour: "text-busy" },
};
export type CalloutTone = keyof typeof looks;

export function Callout({ tone, children, ...rest }: ComponentProps<"div"> & { tone: CalloutTone }): ReactNode {
  const { icon: Icon, box, colour } = looks[tone];
  return (
    <div {...rest} className={clsx("flex gap-2.5 rounded-lg border px-4 py-3 text-left text-wrap text-ink", box)}>
      <Icon className={clsx("mt-0.5 size-4", colour)} />
      <div className="min-w-0 flex-1 space-y-1 wrap-anywhere">{children}</div>
    </div>
  );
}
