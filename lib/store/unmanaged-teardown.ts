import { z } from "zod";
import { Operation } from "@/lib/model/operation";
import { ObjectRef } from "@/lib/model/plan";
import { jsonUnder, type DocumentKind } from "./document-kind";

/** The teardown of an environment that has no record, from its acceptance until all is gone. */
export const UnmanagedTeardown = z.object({
  operation: Operation,
  lease: z.string(),
  project: z.string().nullable(),
  branch: z.string().nullable(),
  /** What the activity says of it, unless it fails. */
  detail: z.string(),
  /** When it has failed, unless all is gone. */
  deadline: z.string(),
  objects: z.array(ObjectRef.extend({ uid: z.string().optional() })),
});
export type UnmanagedTeardown = z.infer<typeof UnmanagedTeardown>;

/** By the name of its Lease. */
export const UNMANAGED_TEARDOWN: DocumentKind<UnmanagedTeardown> = {
  kind: "ConfigMap",
  holds: "teardown",
  name: (lease) => `offshoot-teardown-${lease}`,
  shape: UnmanagedTeardown,
  ...jsonUnder("value"),
};
