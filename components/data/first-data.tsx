"use client";
import { HydrationBoundary, type DehydratedState } from "@tanstack/react-query";
import { useMemo, type ReactNode } from "react";

/** Fills the cache with what the server read. It comes as one string, since React walks a prop value by value. */
export function FirstData({ json, children }: { json: string; children: ReactNode }): ReactNode {
  const state = useMemo(() => JSON.parse(json) as DehydratedState, [json]);
  return <HydrationBoundary state={state}>{children}</HydrationBoundary>;
}
