import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { isResolvable, SparseView } from "@/lib/manifests/sparse";
import type { Checkout } from "./source";

/** Each widening may be a request to the remote. After this many, the whole commit is taken. */
const MOST_WIDENINGS = 12;

/** Has `read` look at `folder`, which is a checkout's or a copy of it. The result counts only if nothing was missed. */
export async function watchReading<Result>(
  { sparse }: Checkout,
  folder: string,
  read: () => Promise<Result>,
): Promise<{ result: Promise<Result>; missed: string[]; used: string[] }> {
  const view = new SparseView(await realpath(folder).catch(() => folder), sparse?.paths ?? ["."]);
  const result = sparse ? view.during(read) : read();
  await result.catch(() => undefined);
  return { result, missed: [...view.missed], used: [...view.used] };
}

/** The same commit with `missed` too. `round` counts the widenings before this one. */
export async function widened(checkout: Checkout, missed: string[], round: number): Promise<Checkout> {
  return (await checkout.sparse?.widen(round < MOST_WIDENINGS ? missed : ["./"])) ?? checkout;
}

/** The same commit, with whatever these paths lead to. */
export async function reaching(checkout: Checkout, paths: string[], round: number = 0): Promise<Checkout> {
  if (!checkout.sparse) return checkout;
  const top = await realpath(checkout.folder);
  const { result, missed } = await watchReading(checkout, top, () =>
    Promise.all(paths.map((path) => isResolvable(top, join(top, path)))),
  );
  await result;
  return missed.length > 0 ? reaching(await widened(checkout, missed, round), paths, round + 1) : checkout;
}
