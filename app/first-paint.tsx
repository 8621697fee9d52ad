import { dehydrate, QueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { FirstData } from "@/components/data/first-data";

export type SearchParams = Promise<Record<string, string | string[] | undefined>>;

const PREFETCH_TIMEOUT_MS = 2000;

/**
 * Sends a screen with its data in it. What fails or is slow is left out, and the browser then asks for it and shows
 * its own loading or failed state.
 */
export async function withData(screen: ReactNode, fill: (cache: QueryClient) => Promise<unknown>): Promise<ReactNode> {
  const cache = new QueryClient();
  let timer: ReturnType<typeof setTimeout> | undefined;
  await Promise.race([fill(cache), new Promise((resolve) => (timer = setTimeout(resolve, PREFETCH_TIMEOUT_MS)))]);
  clearTimeout(timer);
  return <FirstData json={JSON.stringify(dehydrate(cache))}>{screen}</FirstData>;
}
