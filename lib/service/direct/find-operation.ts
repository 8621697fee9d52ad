import type { Context } from "@/lib/operations/context";
import { OffshootError } from "@/lib/model/error";
import { environmentOfOperation, type Operation } from "@/lib/model/operation";

export function noSuchOperation(id: string): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-operation",
    message: `There is no operation ${JSON.stringify(id)}.`,
    fix: "An environment keeps only its recent operations. Its status lists them.",
  });
}

/** From the record and not the index, which may not have seen an operation that has only just started. */
export async function findOperation(context: Context, id: string): Promise<Operation> {
  const record = /^[a-z0-9-]{1,63}\./.test(id) ? await context.store.read(environmentOfOperation(id)) : undefined;
  const operation = record?.operations.find((candidate) => candidate.id === id);
  if (operation) return operation;
  throw noSuchOperation(id);
}
