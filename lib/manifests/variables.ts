export type Variables = Record<string, string>;

const builtIn = new Set(["ENVIRONMENT", "NAMESPACE", "BRANCH", "BRANCH_SLUG", "COMMIT", "COMMIT_SHORT", "URL", "HOST"]);
export const builtInVariables = [...builtIn];

const reference = /(\$?)\$\{([\w.-]+)\}/g;

export function isBuiltIn(name: string): boolean {
  return builtIn.has(name);
}

/** The variables of a component's commit, short commit, branch and slug, in that order. */
export function componentVariableNames(component: string): string[] {
  const prefix = component.toUpperCase().replaceAll("-", "_");
  return ["COMMIT", "COMMIT_SHORT", "BRANCH", "BRANCH_SLUG"].map((name) => `${prefix}_${name}`);
}

function valueOf(name: string, variables: Variables): string | undefined {
  const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
  // The slug of a branch with no Latin letter or digit is empty, as GitLab's is.
  const mayBeEmpty = !builtIn.has(name) || (name === "BRANCH_SLUG" && Boolean(variables.BRANCH));
  return value === "" && !mayBeEmpty ? undefined : value;
}

/**
 * Fills in `${NAME}` in one pass, so that a value is never searched for variables itself. `onFill` is called for each value
 * before the result is built, and may throw to refuse it.
 */
export function fillText(text: string, variables: Variables, onFill?: (name: string, value: string) => void): string {
  if (!text.includes("${")) return text;
  return text.replace(reference, (written, escape: string, name: string) => {
    const value = valueOf(name, variables);
    // A script must not change its meaning with whether this deploy happens to have a commit or a URL.
    if (escape) return value !== undefined || builtIn.has(name) ? written.slice(1) : written;
    if (value === undefined) return written;
    onFill?.(name, value);
    return value;
  });
}

/** Writes a text so that `fillText` gives it back as it is. */
export function escapeVariables(text: string, variables: Variables): string {
  return text.replace(/\$\{([\w.-]+)\}/g, (written, name: string) =>
    valueOf(name, variables) !== undefined || builtIn.has(name) ? `$${written}` : written,
  );
}

/** The names of the `${NAME}`s in a text. */
export function variablesIn(text: string): string[] {
  return [...new Set([...text.matchAll(reference)].flatMap(([, , name]) => name ?? []))];
}

const fillers: Record<string, string> = { COMMIT: "--commit", BRANCH: "--branch", URL: "--url", HOST: "--url" };

/** What to do about a variable that has no value. */
export function howToFill(name: string): string {
  const flag = builtIn.has(name) ? fillers[name.replace(/_(SHORT|SLUG)$/, "")] : undefined;
  return flag
    ? `Give it a value with ${flag}, or deploy through a project that has one.`
    : `Give it a value with --set ${name}=VALUE, or make it a parameter of the project.`;
}

/** `{a: ${X}}` is not YAML, so while a document is parsed, two Unicode noncharacters stand in for the braces. */
export function hideBraces(text: string): string {
  return text.replace(/\$\{([\w.-]+)\}/g, "$$\ufdd0$1\ufdd1");
}

export function restoreBraces(text: string): string {
  return text.includes("\ufdd0") ? text.replace(/\$\ufdd0([\w.-]+)\ufdd1/g, "$${$1}") : text;
}
