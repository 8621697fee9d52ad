import {
  createSerializer,
  parseAsBoolean,
  parseAsInteger,
  parseAsNativeArrayOf,
  parseAsString,
  type inferParserType,
} from "nuqs/server";

export function environmentAddress(name: string, search: Record<string, string> = {}): string {
  return withSearch(`/environments/${encodeURIComponent(name)}`, search);
}

export function launchAddress(project: string | null, branch: string | null, name?: string | null): string {
  return withSearch("/launch", project && branch ? { project, branch, ...(name && { name }) } : {});
}

function withSearch(path: string, search: Record<string, string>): string {
  const text = new URLSearchParams(search).toString();
  return text ? `${path}?${text}` : path;
}

/** A preview's address holds its whole request, but for the values of secret parameters. */
export const previewSearch = {
  /** Of a launch that does not take the branch's own name. */
  name: parseAsString,
  project: parseAsString,
  branch: parseAsString,
  commit: parseAsString,
  revision: parseAsInteger,
  ttl: parseAsString,
  redeploy: parseAsBoolean.withDefault(false),
  resetDrift: parseAsBoolean.withDefault(false),
  /** Each is `KEY=VALUE`. */
  set: parseAsNativeArrayOf(parseAsString),
  label: parseAsNativeArrayOf(parseAsString),
  /** Names only. */
  secret: parseAsNativeArrayOf(parseAsString),
};
export type PreviewSearch = inferParserType<typeof previewSearch>;

const serializePreview = createSerializer(previewSearch);

/** Without an environment, it is the preview of a launch. */
export function previewAddress(environment: string | undefined, search: Partial<PreviewSearch> = {}): string {
  return serializePreview(`${environment ? environmentAddress(environment) : "/launch"}/preview`, search);
}

export function activityAddress(environment: string): string {
  return `/activity?${new URLSearchParams({ environment })}`;
}
