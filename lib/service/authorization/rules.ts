import type { Context } from "@/lib/operations/context";
import type { ServedOffshoot } from "@/lib/service/served";
import { changingRules } from "./changing";
import { cleaningRules } from "./cleaning";
import { readingRules } from "./reading";
import type { Call, Rules } from "./rule";
import { tokenRules } from "./tokens";

/** A method of `Offshoot` that has no rule here does not compile, and a caller cannot reach it. */
const rules: Rules = { ...readingRules, ...changingRules, ...cleaningRules, ...tokenRules };

/** Offshoot as far as the context's actor may use it. Pages and routes get no other. */
export function withRules(context: Context, inner: ServedOffshoot): ServedOffshoot {
  const methods = Object.entries(rules as Record<string, (call: Call, ...args: never[]) => unknown>).map(
    ([name, rule]) => [name, (...args: never[]) => rule({ context, inner }, ...args)],
  );
  return Object.fromEntries(methods) as ServedOffshoot;
}
