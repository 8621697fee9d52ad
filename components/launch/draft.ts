import { useEffect, useEffectEvent, useState } from "react";
import type { Labels } from "@/lib/model/selector";

export type LabelRow = [key: string, value: string];

/** What was typed into the launch form or an environment's settings, and has not been deployed. */
export interface Draft {
  /** Null clears a secret, since an empty field leaves one alone. */
  parameters: Record<string, string | null>;
  /** Only what differs from `base` is deployed, so a label that a colleague has added since stays. */
  labels?: { base: Labels; rows: LabelRow[] };
  /** The branch, tag or commit that each is set to. An empty one clears it. */
  components?: Record<string, string>;
  name?: string;
  cluster?: string;
  /** Null is the project's. */
  ttl?: string | null;
  /** It starts with empty volumes, although the project has `cloneFrom`. */
  empty?: boolean;
  notify?: boolean;
}

/** Drafts outlast a preview, Back and another tab of the page. They hold secrets, so they are kept in memory. */
const drafts = new Map<string, Draft>();

export const launchDraftKey = (project: string | null, branch: string | null): string => `${project} ${branch}`;
export const settingsDraftKey = ({ name, id }: { name: string; id?: string }): string => `${name}.${id}`;

export function readDraft(key: string): Draft {
  return drafts.get(key) ?? { parameters: {} };
}

/** For a preview that was loaded afresh, so that Cancel finds the form as it was. */
export function restoreDraft(key: string, draft: Draft): void {
  if (!drafts.has(key)) drafts.set(key, draft);
}

export function dropDraft(key: string): void {
  drafts.delete(key);
}

export type EditDraft = (change: (draft: Draft) => Partial<Draft>) => void;

/** The form that calls this must be mounted anew for another key. */
export function useDraft(key: string): [Draft, EditDraft] {
  const [draft, setDraft] = useState(() => readDraft(key));
  const edit: EditDraft = (change) => {
    const current = readDraft(key);
    const next = { ...current, ...change(current) };
    drafts.set(key, next);
    setDraft(next);
  };
  return [draft, edit];
}

/** Carries a draft across a reload of its page, without the secrets. A link that is opened anew starts afresh. */
export function useDraftAcrossReload(key: string, edit: EditDraft, secretNames: string[]): void {
  const save = useEffectEvent(() => {
    const draft = readDraft(key);
    const plain = Object.entries(draft.parameters).filter(([name]) => !secretNames.includes(name));
    sessionStorage.setItem(`draft ${key}`, JSON.stringify({ ...draft, parameters: Object.fromEntries(plain) }));
  });
  const restore = useEffectEvent(() => {
    const saved = sessionStorage.getItem(`draft ${key}`);
    sessionStorage.removeItem(`draft ${key}`);
    const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    if (saved && load?.type !== "navigate" && !drafts.has(key)) edit(() => JSON.parse(saved) as Draft);
  });
  useEffect(() => {
    try {
      restore();
    } catch {
      // A browser that blocks storage throws on any use of it.
      return;
    }
    const listener = (): void => save();
    addEventListener("pagehide", listener);
    return () => removeEventListener("pagehide", listener);
  }, [key]);
}

/** A draft's parameters as a request has them. */
export function typedParameters({ parameters }: Draft, secretNames: string[]): Record<string, string> {
  const given = Object.entries(parameters).filter(([name, value]) => value !== "" || !secretNames.includes(name));
  return Object.fromEntries(given.map(([name, value]) => [name, value ?? ""]));
}
