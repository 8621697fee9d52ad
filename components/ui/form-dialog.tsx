"use client";
import { useId, type ReactNode } from "react";
import { Button } from "./button";
import { Dialog } from "./dialog";

interface Props {
  title: string;
  /** The label of the button that submits it. */
  verb: string;
  busy?: boolean;
  refusal?: string | undefined;
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog whose body is one form. */
export function FormDialog({ title, verb, busy, refusal, onSubmit, onClose, children }: Props): ReactNode {
  const form = useId();
  return (
    <Dialog
      title={title}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" form={form} look="primary" busy={busy} refusal={refusal}>
            {verb}
          </Button>
        </>
      }
    >
      <form
        id={form}
        className="space-y-3 pt-1"
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        {children}
      </form>
    </Dialog>
  );
}
