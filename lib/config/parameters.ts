import { z } from "zod";
import { didYouMean } from "@/lib/manifests/suggest";
import { builtInVariables, componentVariableNames } from "@/lib/manifests/variables";
import { HIDDEN } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import { ParameterInfo } from "@/lib/model/project";
import type { DeployRequest } from "@/lib/model/request";
import { reportIssue, Flag, listOf, readBoolean, section, textThat, Variable, VARIABLE_NAME } from "./fields";

export const variableAdvice = "Use letters, digits and underscores, and do not start with a digit.";

type Parameter = Omit<ParameterInfo, "name">;
type Reading = { value: string } | { expected: string; hint?: string };

/** Like an HTML form's, a pattern must match the whole value. */
function compile(pattern: string): RegExp | undefined {
  // Without the flag, \p{L} would stand for the text "p{L}". With it, harmless escapes such as \- are errors.
  const flags = /\\[pPu]\{/.test(pattern) ? "u" : "";
  try {
    return new RegExp(`^(?:${new RegExp(pattern, flags).source})$`, flags);
  } catch {
    return undefined;
  }
}

function readType({ type, options = [] }: Parameter, text: string): Reading {
  switch (type) {
    case "text":
    case "secret":
      return { value: text };
    case "choice":
      return options.includes(text)
        ? { value: text }
        : { expected: `one of ${options.join(", ")}`, hint: didYouMean(text, options) };
    case "number":
      return /^-?\d+(\.\d+)?$/.test(text.trim()) ? { value: text.trim() } : { expected: "a number, such as 3 or 0.5" };
    case "boolean": {
      const value = readBoolean(text.trim());
      return value === undefined ? { expected: "true or false" } : { value: String(value) };
    }
  }
}

function read(parameter: Parameter, text: string): Reading {
  const reading = readType(parameter, text);
  if (!("value" in reading) || parameter.pattern === undefined) return reading;
  return compile(parameter.pattern)?.test(reading.value) ? reading : { expected: `a match for ${parameter.pattern}` };
}

const types = ParameterInfo.shape.type;

/** A parameter as offshoot.yaml declares it. */
export const ParameterConfig = section({
  type: textThat(
    (text) => types.safeParse(text.toLowerCase()).success,
    "a type",
    `Use one of: ${types.options.join(", ")}.`,
  )
    .toLowerCase()
    .meta({ enum: types.options })
    .pipe(types)
    .optional()
    .describe("By default choice if there are options, and else text."),
  description: z.string().optional(),
  default: z.string().optional(),
  defaultEnv: Variable.optional().describe("For a secret: the variable with its default."),
  options: listOf(z.string()).optional(),
  pattern: textThat(
    (text) => compile(text) !== undefined,
    "a regular expression",
    "Write it as JavaScript does, without slashes and in single quotes, such as '[a-z]+'.",
  )
    .optional()
    .describe("A JavaScript regular expression that the whole value must match."),
  required: Flag.optional().describe("By default true if there is no default. An optional one with no value is empty."),
}).transform(({ defaultEnv, ...written }, context): Parameter => {
  const type = written.type ?? (written.options ? "choice" : "text");
  const preset = (defaultEnv && process.env[defaultEnv]?.replace(/\r?\n$/, "")) || written.default;
  const fallback = preset ?? (type === "boolean" && !written.required ? "false" : undefined);
  const parameter = { ...written, type, default: fallback, required: written.required ?? fallback === undefined };
  if (defaultEnv && type !== "secret")
    reportIssue(context, ["defaultEnv"], "is only for a secret, since any other default is shown", {
      fix: "Add type: secret, or use default.",
    });
  else if (type === "choice" && !written.options?.length)
    reportIssue(context, [], "is a choice with no options", { fix: "List them, such as options: [small, full]." });
  else if (type !== "choice" && written.options)
    reportIssue(context, ["options"], `cannot go with the type ${type}`, { fix: "Remove one, or use type: choice." });
  else if (fallback) {
    const reading = read(parameter, fallback);
    if ("value" in reading) return { ...parameter, default: reading.value };
    reportIssue(context, preset === written.default ? ["default"] : ["defaultEnv"], `must be ${reading.expected}`, {
      fix: `${reading.hint ?? ""}Correct the default.`,
    });
  }
  return parameter;
});

function refuseName(name: string, filledIn: string[]): Problem | undefined {
  const code = "bad-parameter";
  const fix = name.includes(".") ? `${variableAdvice} A chart's value is given with --set-value.` : variableAdvice;
  if (!VARIABLE_NAME.test(name))
    return problem({ code, message: `${JSON.stringify(name)} cannot be a variable's name.`, fix });
  if (!filledIn.includes(name)) return undefined;
  return problem({
    code,
    field: name,
    message: `${name} is filled in by Offshoot, so a deploy of a project cannot set it.`,
    fix: "Leave it out, or give the parameter another name.",
  });
}

function settle(name: string, parameter: Parameter, given?: string, previous?: string): string | Problem {
  const isSecret = parameter.type === "secret";
  // A form that was filled from the environment's page sends back the placeholder that it was shown.
  const stated = isSecret && given === HIDDEN ? undefined : given;
  const chosen = stated ?? previous;
  const canBeEmpty = (isSecret || parameter.type === "text") && !parameter.required;
  const text = chosen === "" && !canBeEmpty ? parameter.default : (chosen ?? parameter.default);
  const fix = `Give it a value in the form, or with --set ${name}${isSecret ? ", which reads it from your shell's variables" : "=VALUE"}.`;
  if (!text) {
    if (!parameter.required) return "";
    const evidence = parameter.description ? [parameter.description] : [];
    return problem({
      code: "missing-parameter",
      field: name,
      parameters: [name],
      message: `The parameter ${name} needs a value.`,
      evidence,
      fix,
    });
  }
  const reading = read(parameter, text);
  if ("value" in reading) return reading.value;
  const origin = stated === undefined ? "The value from the last deploy" : "The value";
  return problem({
    code: "bad-parameter",
    field: name,
    parameters: [name],
    message: `The parameter ${name} must be ${reading.expected}.`,
    evidence: isSecret ? [] : [`${origin} is ${JSON.stringify(text)}.`],
    fix: `${reading.hint ?? ""}${fix}`,
  });
}

/** A given value wins over the last deploy's, and that over the default. Undeclared names are plain text. */
export function resolveParameters(
  project: { parameters: Record<string, Parameter>; components?: object } | undefined,
  given: DeployRequest["parameters"],
  previous: Record<string, string>,
): { values: Record<string, string>; secretNames: string[]; blockers: Problem[] } {
  const declared = Object.entries(project?.parameters ?? {});
  const filledIn = [...builtInVariables, ...Object.keys(project?.components ?? {}).flatMap(componentVariableNames)];
  const stated = new Map<string, string>();
  const blockers: Problem[] = [];
  for (const [name, value] of Object.entries(given ?? {})) {
    const refusal = refuseName(name, project ? filledIn : []);
    if (refusal) blockers.push(refusal);
    else stated.set(name, String(value));
  }

  const before = new Map(Object.entries(previous));
  const values = new Map([...before, ...stated]);
  for (const [name, parameter] of declared) {
    const outcome = settle(name, parameter, stated.get(name), before.get(name));
    if (typeof outcome === "string") values.set(name, outcome);
    else blockers.push(outcome);
  }
  const secretNames = declared.filter(([, { type }]) => type === "secret").map(([name]) => name);
  return { values: Object.fromEntries(values), secretNames, blockers };
}
