import type { ProjectComponent } from "@/lib/config/components";
import { allComponents, headOf, SOURCE } from "@/lib/model/component-commits";
import { forkNumber } from "@/lib/model/forge";
import type { RecordHead } from "@/lib/store/record";
import { isCommitId, type Choice } from "./component-refs";

export interface ComponentChoice extends Choice {
  component: ProjectComponent;
  /** The commit that the request gives in the place of the branch's newest. */
  pin?: string;
}

/** A commit that is given for one component goes for those that take the same branch of the same repository. */
export function withPins(chosen: ComponentChoice[], pins: Map<string, string>): ComponentChoice[] {
  return chosen.map((one) => {
    const isSibling = ({ component, branch, origin }: ComponentChoice): boolean =>
      component.repository === one.component.repository && branch === one.branch && origin === one.origin;
    const [shared] = chosen.filter(isSibling).flatMap(({ component }) => pins.get(component.name) ?? []);
    // One approval covers one commit of a fork.
    return { ...one, pin: forkNumber(one.branch) ? shared : (pins.get(one.component.name) ?? shared) };
  });
}

/** What follows pushes knows only branches, so where a name turns out to be a tag's, its commit is another branch's. */
export function withOwnTag(one: ComponentChoice): ComponentChoice {
  return one.fixed && one.pin ? { ...one, pin: one.id } : one;
}

/** A component that is new to an environment starts at the commit that the environment runs of its repository. */
export function withRunningCommit(one: ComponentChoice, all: ComponentChoice[], record: RecordHead): ComponentChoice {
  const { name, repository } = one.component;
  const running = allComponents(record);
  if (one.pin || one.origin === "override" || running.some((each) => each.name === name)) return one;
  if (!record.components) {
    const runsSource = repository.name === SOURCE && !record.uploaded && isCommitId(record.commit);
    return runsSource ? { ...one, pin: record.commit ?? undefined } : one;
  }
  const siblings = all.flatMap(({ component }) => (component.repository === repository ? component.name : []));
  const sibling = running.find((each) => siblings.includes(each.name) && each.branch === one.branch);
  return { ...one, pin: sibling && headOf(sibling) };
}
