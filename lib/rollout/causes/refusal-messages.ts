import { quoted } from "@/lib/rollout/finding";

interface Refusal {
  code: string;
  /** Ends the sentence "web cannot start: …". */
  cause: string;
  fix: string;
  /** The field at fault: one of the container, or the pod's `serviceAccountName`. */
  field?: "resources" | "securityContext" | "serviceAccountName";
  mayHeal?: boolean;
  mayBeMade?: boolean;
}

const known: [RegExp, (...parts: string[]) => Refusal][] = [
  [
    /exceeded quota: ([^,]+), requested: (\S+), used: (\S+), limited: (\S+)/,
    (quota, requested, used, limited) => ({
      code: "quota-exceeded",
      cause: `it needs ${requested}, and the quota "${quota}" allows ${limited} with ${used} in use.`,
      fix: "Ask for less, tear down environments that share the quota, or have the quota raised.",
      field: "resources",
    }),
  ],
  [
    /failed quota: ([^:]+): must specify (.+)/,
    (quota, what) => ({
      code: "quota-needs-resources",
      cause: `the quota "${quota}" wants every container to state its resources: ${quoted(what)}`,
      fix: "Set those under `resources`, or give the namespace a LimitRange with defaults.",
      field: "resources",
    }),
  ],
  [
    /serviceaccount "([^"]+)" not found/,
    (name) => ({
      code: "missing-service-account",
      cause: `ServiceAccount "${name}" does not exist.`,
      fix: "Add it to the manifests, or correct serviceAccountName.",
      field: "serviceAccountName",
      mayHeal: true,
      mayBeMade: true,
    }),
  ],
  [
    /violates PodSecurity "([^":]+)[^"]*": (.+)/s,
    (level, rules) => ({
      code: "pod-security",
      cause: `it breaks the namespace's "${level}" Pod Security rules: ${quoted(rules.replace(/ \([^)]*\)/g, ""))}`,
      fix: "Change its securityContext as the evidence says, or have the namespace's pod-security.kubernetes.io/enforce label lowered.",
      field: "securityContext",
    }),
  ],
  [
    /((?:minimum|maximum) \S+ usage per .+|\S+ max limit to request ratio per .+)/,
    (rule) => ({
      code: "limit-range",
      cause: `its resources are outside the namespace's LimitRange: ${quoted(rule.replace(/\]$/, ""))}`,
      fix: "Bring `resources` within the limits that `kubectl describe limitrange` shows.",
      field: "resources",
    }),
  ],
  [
    /no (PriorityClass) with name (\S+) was found|(RuntimeClass) "([^"]+)" not found/,
    (...parts) => {
      const [kind = "", name] = parts.filter(Boolean);
      const fix = `Name one of \`kubectl get ${kind.toLowerCase()}\`, or leave it out.`;
      return { code: "pod-refused", cause: `${kind} "${name}" does not exist.`, fix };
    },
  ],
  [
    /failed calling webhook "([^"]+)"/,
    (webhook) => ({
      code: "webhook-unavailable",
      cause: `the cluster's admission webhook "${webhook}" does not answer.`,
      fix: "Tell the cluster's administrator: no pod that it checks can be made until it is back.",
      mayHeal: true,
    }),
  ],
  [
    /(must be no more than 63 \w+)/,
    () => ({
      code: "name-too-long",
      cause: "its name is too long for the labels of its pods.",
      fix: "Shorten the name; a StatefulSet's may have 52 characters.",
    }),
  ],
];

/** Reads the API server's reason for not making a pod. */
export function readRefusal(said: string): Refusal {
  for (const [pattern, explain] of known) {
    const found = pattern.exec(said);
    if (found) return explain(...found.slice(1));
  }
  return {
    code: "pod-refused",
    cause: `the cluster refuses its pods: ${quoted(said.replace(/^.*?pods? "[^"]*" is (forbidden|invalid): /is, ""))}`,
    fix: "Change the pod template as the refusal says, or ask the cluster's administrator about the policy.",
    mayHeal: !/denied|forbidden|invalid/i.test(said) || said.includes("status unknown for quota"),
  };
}
