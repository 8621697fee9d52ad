import type { DiscoverRule } from "@/lib/config/discover";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import type { DiscoveredObject } from "./discovered";
import type { DiscoveredCache } from "./discovered-cache";
import { admits, excludes, rulesSelecting } from "./target";

/** Each name that an object could be found under, with the rules that have a say in it. */
function candidatesOf(object: DiscoveredObject, rules: readonly DiscoverRule[]): [string, DiscoverRule[]][] {
  if (object.kind === "Namespace") return [[object.name, rulesSelecting(rules, object.labels)]];
  if (object.spared || object.derived) return [];
  const here = rules.filter((rule) => "groupBy" in rule).filter(({ namespace }) => namespace === object.namespace);
  return here.map(({ groupBy }) => [object.labels[groupBy] ?? "", here.filter((rule) => rule.groupBy === groupBy)]);
}

/** An `exclude` outranks other rules, which is safe and easy to miss. This names what it hides from them. */
export function exclusionWarnings(
  rules: readonly DiscoverRule[],
  discovered: Pick<DiscoveredCache, "namespaces" | "in">,
): Problem[] {
  const excluding = rules.filter(({ exclude }) => exclude.length > 0);
  if (excluding.length === 0 || rules.length === 1) return [];
  const objects = discovered.namespaces().flatMap((namespace) => discovered.in(namespace));
  const wanted = objects
    .flatMap((object) => candidatesOf(object, rules))
    .filter(([value, deciding]) => deciding.some((rule) => admits(rule, value)));
  return excluding.flatMap((rule) => {
    const hidden = wanted.filter(([value, deciding]) => deciding.includes(rule) && excludes(rule, value));
    if (hidden.length === 0) return [];
    const names = [...new Set(hidden.map(([value]) => value))].sort();
    return problem({
      code: "excluded-by-other-rule",
      message: `The \`exclude\` of \`discover\` rule ${rules.indexOf(rule) + 1} hides ${enumerate(names, 5)}, which another rule matches.`,
      fix: "If that is meant, exclude the same in the other rule. If not, narrow this rule's `match` and drop its `exclude`.",
    });
  });
}
