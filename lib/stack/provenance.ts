import { z } from "zod";
import { annotationKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";

const Texts = z.record(z.string(), z.string());

/** What the deploy that last wrote an object was of. It outlasts the record, so it holds nothing secret. */
const Provenance = z.object({
  /** Milliseconds since the epoch. */
  at: z.number(),
  project: z.string(),
  branch: z.string().nullable(),
  commit: z.string().nullable(),
  /** By component, and `source`. */
  commits: Texts.optional(),
  /** The parameters that differ from the project's defaults. */
  parameters: Texts.optional(),
  /** The names of those whose values are secret or too long to be here. */
  withheld: z.array(z.string()).optional(),
  /** The request brought files, images, a chart's values or an address, so the branch alone does not give its objects. */
  brought: z.boolean().optional(),
  /** Some of its Jobs never ran, because their work came with the data. */
  cloned: z.boolean().optional(),
  owner: z.object({ owner: z.string(), ownerId: z.string().optional(), ownedByAuthor: z.boolean().optional() }),
});
export type Provenance = z.infer<typeof Provenance>;

/** The newest first. An object without a project, or that 0.1.0 last wrote, has none. */
export function provenancesOf(objects: readonly KubeObject[]): Provenance[] {
  const found = objects.flatMap(({ metadata }) => {
    try {
      return Provenance.parse(JSON.parse(metadata.annotations?.[annotationKeys.provenance] ?? ""));
    } catch {
      return [];
    }
  });
  return found.sort((a, b) => b.at - a.at);
}
