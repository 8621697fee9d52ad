import { z } from "zod";
import { resolveParameters } from "@/lib/config/parameters";
import { annotationKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { setAt } from "@/lib/kube/path";
import { allComponents, headOf } from "@/lib/model/component-commits";
import type { Context } from "@/lib/operations/context";
import type { Rendered } from "@/lib/operations/deploy/draft";
import type { Target } from "@/lib/operations/target";
import type { Desired } from "@/lib/stack/prepare/prepare";
import { Redactor } from "@/lib/stack/redactor";
import { isPatch } from "@/lib/stack/stack";
import { secretNamesOf, secretValuesOf } from "@/lib/store/secret-parameters";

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
  owner: z.object({ owner: z.string(), ownerId: z.string().optional(), ownedByAuthor: z.boolean().optional() }),
});
export type Provenance = z.infer<typeof Provenance>;

/** In characters, of one parameter's value. */
const LONGEST_VALUE = 200;

function provenanceOf({ actor, clock }: Context, target: Target, rendered: Rendered): Provenance | undefined {
  const { projectName: project, branch, record, leftover } = target;
  if (project === null) return undefined;
  const { commit, components, uploaded, helm, url, stored } = rendered;
  const defaults = resolveParameters(target.project, {}, {}).values;
  const redactor = new Redactor(secretValuesOf(rendered));
  const chosen = Object.entries(rendered.parameters).filter(([name, value]) => value !== (defaults[name] ?? ""));
  const isPlain = ([name, value]: [string, string]): boolean =>
    !secretNamesOf(rendered).includes(name) && value.length <= LONGEST_VALUE && redactor.text(value) === value;
  const [plain, withheld] = [chosen.filter(isPlain), chosen.filter((each) => !isPlain(each))];
  const images = Object.keys({ ...stored?.images, ...rendered.images });
  const { owner = actor.name, ownerId, ownedByAuthor } = record ?? leftover?.owner ?? { ownerId: actor.id };
  return {
    at: clock.now(),
    project,
    branch,
    commit,
    commits: components && Object.fromEntries(allComponents(rendered).map((each) => [each.name, headOf(each)])),
    parameters: plain.length > 0 ? Object.fromEntries(plain) : undefined,
    withheld: withheld.length > 0 ? withheld.map(([name]) => name) : undefined,
    brought: uploaded || images.length > 0 || (helm ?? url) !== undefined || undefined,
    owner: { owner, ownerId, ownedByAuthor },
  };
}

/** Annotates a project's objects, in place. The annotation alone never makes an object change. */
export function addProvenance(context: Context, target: Target, rendered: Rendered, desired: Desired[]): void {
  const provenance = provenanceOf(context, target, rendered);
  if (!provenance) return;
  const text = JSON.stringify(provenance);
  for (const { manifest, object } of desired)
    if (!isPatch(manifest.object)) setAt(object, ["metadata", "annotations", annotationKeys.provenance], text);
}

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
