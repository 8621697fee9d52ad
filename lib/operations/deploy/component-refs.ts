import type { ProjectComponent } from "@/lib/config/components";
import { didYouMean } from "@/lib/manifests/suggest";
import type { Component } from "@/lib/model/component";
import { allComponents } from "@/lib/model/component-commits";
import { refuse } from "@/lib/model/error";
import { forkNumber, forkRepository, requestRefs } from "@/lib/model/forge";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate } from "@/lib/model/text";
import type { Target } from "@/lib/operations/target";
import type { RefListing } from "@/lib/sources/git/ref-listing";
import { isBranchName } from "@/lib/sources/names";

/** Where a component's commit is to come from. `id` is absent if its repository has no such thing. */
export type Choice = Pick<Component, "branch" | "origin" | "fixed"> & { id?: string };

export function isCommitId(text: string | null | undefined): boolean {
  return /^[0-9a-f]{7,40}$/i.test(text ?? "");
}

/** Refuses the `components` and `commits` of a request unless they fit these components. */
export function checkComponentRequest(request: DeployRequest, names: string[]): void {
  const { components = {}, commits = {}, commit } = request;
  for (const name of Object.keys({ ...components, ...commits }).filter((each) => !names.includes(each))) {
    const fix =
      names.length > 0
        ? `${didYouMean(name, names)}The project has ${enumerate(names, 12)}.`
        : "Leave it out, or add `components` to the project in offshoot.yaml.";
    refuse("invalid", "unknown-component", `There is no component named ${JSON.stringify(name.slice(0, 80))}.`, fix);
  }
  for (const [name, ref] of Object.entries(components)) {
    const fix = "Give a branch or a tag of its repository, or a commit's id.";
    if (ref && !isBranchName(ref))
      refuse("invalid", "bad-branch", `${name} cannot be set to ${JSON.stringify(ref)}.`, fix);
  }
  for (const id of [...Object.values(commits), ...(commit && names.length > 0 ? [commit] : [])]) {
    const fix = "Give 7 to 40 hexadecimal digits.";
    if (!isCommitId(id))
      refuse("invalid", "bad-commit", `${JSON.stringify(id.slice(0, 80))} is not a commit's id.`, fix);
  }
}

/** By component: the overrides that stand, and over them the request's. */
export function overridesOf({ components }: DeployRequest, { record }: Target): Map<string, string> {
  const standing = allComponents(record).filter(({ origin }) => origin === "override");
  const overrides = new Map(standing.map(({ name, branch }) => [name, branch]));
  for (const [name, ref] of Object.entries(components ?? {})) {
    if (ref) overrides.set(name, ref);
    else overrides.delete(name);
  }
  return overrides;
}

/** The full refs that a name may stand for in a repository. A fork's request is in one repository only. */
export function refsNamed(name: string | null | undefined, repository: string): string[] {
  const fork = forkNumber(name);
  if (fork) return forkRepository(name) === repository ? requestRefs(fork) : [];
  return name ? [`refs/heads/${name}`, `refs/tags/${name}`] : [];
}

function choiceNamed(
  branch: string | null | undefined,
  origin: Choice["origin"],
  repository: string,
  { refs }: RefListing,
): Choice | undefined {
  const ref = refsNamed(branch, repository).find((each) => refs.has(each));
  if (!branch || !ref) return undefined;
  return { branch, origin, id: refs.get(ref), ...(ref.startsWith("refs/tags/") && { fixed: true }) };
}

/** The override, else the environment's branch, else the fallback, else the default branch. */
export function chooseRef(
  { repository: { name: repository }, fallback }: ProjectComponent,
  listing: RefListing,
  { branch, override }: { branch: string | null; override?: string },
): Choice {
  if (override) {
    const byId = isCommitId(override) && { id: override, fixed: true };
    return choiceNamed(override, "override", repository, listing) ?? { branch: override, origin: "override", ...byId };
  }
  return (
    choiceNamed(branch, "branch", repository, listing) ??
    choiceNamed(fallback, "fallback", repository, listing) ??
    choiceNamed(listing.defaultBranch, "fallback", repository, listing) ?? {
      branch: "HEAD",
      origin: "fallback",
      id: listing.refs.get("HEAD"),
    }
  );
}
