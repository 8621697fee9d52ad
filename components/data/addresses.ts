import {
  createSerializer,
  parseAsBoolean,
  parseAsInteger,
  parseAsNativeArrayOf,
  parseAsString,
  type inferParserType,
} from "nuqs/server";
import { splitQualifiedName } from "@/lib/model/cluster-names";

export const environmentPath = (name: string): string => `/environments/${encodeURIComponent(name)}`;

/** Here and below, a name may be qualified by its cluster. */
export function environmentAddress(qualified: string, search: Record<string, string> = {}): string {
  const { name, cluster } = splitQualifiedName(qualified);
  return withSearch(environmentPath(name), { ...(cluster && { cluster }), ...search });
}

/** The launch form's address fills it in. */
export const launchSearch = {
  project: parseAsString,
  branch: parseAsString,
  /** The environment's name, if it is not the default for the branch. */
  name: parseAsString,
  cluster: parseAsString,
  ttl: parseAsString,
  /** Each is `KEY=VALUE`. */
  set: parseAsNativeArrayOf(parseAsString),
  label: parseAsNativeArrayOf(parseAsString),
  component: parseAsNativeArrayOf(parseAsString),
  /** The names of the secret parameters that are to be given. */
  secret: parseAsNativeArrayOf(parseAsString),
};
export type LaunchSearch = inferParserType<typeof launchSearch>;

const serializeLaunch = createSerializer(launchSearch);

export function launchAddress(search: Partial<LaunchSearch>): string {
  return serializeLaunch("/launch", search);
}

function withSearch(path: string, search: Record<string, string>): string {
  const text = new URLSearchParams(search).toString();
  return text ? `${path}?${text}` : path;
}

/** A preview's address holds its whole request, but for the values of secret parameters. */
export const previewSearch = {
  ...launchSearch,
  commit: parseAsString,
  revision: parseAsInteger,
  redeploy: parseAsBoolean.withDefault(false),
  resetDrift: parseAsBoolean.withDefault(false),
};
export type PreviewSearch = inferParserType<typeof previewSearch>;

const serializePreview = createSerializer(previewSearch);

/** Without an environment, it is the preview of a launch. */
export function previewAddress(environment: string | undefined, search: Partial<PreviewSearch> = {}): string {
  if (!environment) return serializePreview("/launch/preview", search);
  const { name, cluster = null } = splitQualifiedName(environment);
  return serializePreview(`${environmentPath(name)}/preview`, { ...search, cluster });
}

export function activityAddress(qualified: string): string {
  const { name, cluster } = splitQualifiedName(qualified);
  return withSearch("/activity", { environment: name, ...(cluster && { cluster }) });
}
