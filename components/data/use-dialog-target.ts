import { useQueryState } from "nuqs";

type DialogName =
  | "teardown"
  | "reset"
  | "extend"
  | "hold"
  | "release"
  | "unpin"
  | "share"
  | "clone"
  | "brake"
  | "review"
  | "bulk"
  | "new";

/** What a dialog is open for. It is in the address, so Back closes the dialog and a colleague can be sent to it. */
export function useDialogTarget(dialog: DialogName): [string | null, (target: string | null) => void] {
  const [target, setTarget] = useQueryState(dialog);
  return [target, (next) => void setTarget(next, { history: next ? "push" : "replace" })];
}
