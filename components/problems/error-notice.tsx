"use client";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { Prose } from "@/components/ui/prose";
import { conflictOf } from "@/lib/model/conflict";
import { toOffshootError } from "@/lib/model/error";
import { conflictWords } from "./conflict-words";

export function ErrorNotice({ error, retry }: { error: unknown; retry?: () => unknown }): ReactNode {
  const { message, fix, problems } = toOffshootError(error);
  const others = problems.filter((problem) => problem.message !== message).slice(0, 10);
  return (
    <Callout tone="bad" role="alert">
      <p className="font-medium">
        <Prose>{message}</Prose>
      </p>
      {others.map((problem, index) => (
        <p key={index}>
          <Prose>{`${problem.message} ${problem.fix}`}</Prose>
        </p>
      ))}
      <p>
        <Prose>{fix}</Prose>
      </p>
      {retry && (
        <Button className="mt-1.5" onClick={() => void retry()}>
          Try again
        </Button>
      )}
    </Callout>
  );
}

/** For an error that has no place on the page. It stays until it is dismissed. */
export function announceError(title: string, error: unknown): void {
  const { message, fix } = toOffshootError(error);
  const conflict = conflictOf(error);
  const description = conflict ? `${conflictWords[conflict]}. Its page shows where it stands.` : `${message} ${fix}`;
  toast.error(title, { description, duration: Infinity });
}
