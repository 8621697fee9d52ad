import { expect, test } from "vitest";
import { explainDeletion } from "@/lib/stack/holders";

const deletedAt = Date.parse("2026-01-05T10:00:00Z");
const remain = (resource: string) =>
  `unexpected items still remain in namespace: shop for gvr: /v1, Resource=${resource}`;

async function codesAfter(seconds: number, ...errors: string[]) {
  const message = `Failed to delete all resource types, ${errors.length} remaining: ${errors.join(", ")}`;
  const namespace = {
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name: "shop", deletionTimestamp: new Date(deletedAt).toISOString() },
    status: { conditions: [{ type: "NamespaceDeletionContentFailure", status: "True", message }] },
  };
  // With no finalizer in the way, the cluster is not asked.
  const { problems } = await explainDeletion(undefined as never, [namespace], deletedAt + seconds * 1000);
  return problems.map(({ code }) => code);
}

test("a teardown is not called stuck in its first minute, only because objects have yet to go", async () => {
  expect(await codesAfter(5, remain("pods"))).toEqual([]);
  expect(await codesAfter(5, remain("pods"), remain("secrets"))).toEqual([]);
  expect(await codesAfter(61, remain("pods"))).toEqual(["namespace-stuck"]);
  expect(await codesAfter(5, remain("pods"), 'admission webhook "keep" denied it')).toEqual(["namespace-stuck"]);
});
