import type { Context } from "@/lib/operations/context";
import { borrowIndex } from "@/lib/operations/indexed";
import type { StreamEvent } from "@/lib/model/stream";
import { checkEnvironmentName } from "@/lib/sources/names";

/**
 * A snapshot and then the changes, of the list or of one environment, which need not exist yet. It ends when the
 * context's signal aborts or the reader falls behind. A server's stream also opens while the cluster is away.
 */
export async function* events(context: Context, name?: string): AsyncGenerator<StreamEvent> {
  if (name !== undefined) checkEnvironmentName(name);
  if (context.index) {
    await context.index.ready();
    return yield* context.index.subscribe(name, context.signal);
  }
  const { index, close } = await borrowIndex(context, { only: name === undefined ? undefined : { name } });
  try {
    yield* index.subscribe(name, context.signal);
  } finally {
    close();
  }
}
