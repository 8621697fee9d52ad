/** `command` has no look. The command palette finds what can be done on a screen by it. */
const base =
  "command inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap transition-colors " +
  "aria-disabled:cursor-not-allowed aria-disabled:opacity-55";

const looks = {
  primary: "h-8 px-3 bg-brand text-on-brand hover:bg-brand-hover",
  normal: "h-8 px-2.5 border border-edge bg-surface hover:bg-wash",
  danger: "h-8 px-3 bg-bad text-surface hover:bg-bad/90",
  quiet: "h-7 min-w-7 px-1.5 text-muted hover:bg-ink/6 hover:text-ink aria-expanded:bg-ink/6 aria-expanded:text-ink",
};
export type ButtonLook = keyof typeof looks;

/** For links that look like buttons, too. */
export function buttonStyle(look: ButtonLook = "normal"): string {
  return `${base} ${looks[look]}`;
}
