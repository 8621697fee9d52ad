import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { User } from "@kubernetes/client-node";
import { parse } from "yaml";
import { z } from "zod";
import { invalid } from "@/lib/model/error";
import { enumerate } from "@/lib/model/text";
import { itemsAt, textAt } from "./path";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

export interface KubeconfigChoice {
  /** A path, or several as in `KUBECONFIG`, which is the default. */
  kubeconfig?: string;
  context?: string;
}

export interface KubeconfigUser extends User {
  /** The kubeconfig that defines it. */
  file?: string;
  /** Headers that go with `as`. */
  impersonation?: Record<string, string[]>;
}

function withTokenFile(name: string, tokenFile: string): Pick<User, "name" | "token" | "authProvider"> {
  return { name, token: undefined, authProvider: { name: "tokenFile", config: { tokenFile } } };
}

const Words = z.array(z.coerce.string()).nullish();
const Impersonation = z.object({
  "as-uid": z.coerce.string().nullish(),
  "as-groups": Words,
  "as-user-extra": z.record(z.string(), Words).nullish(),
});

/** The headers for what a user's `as` is accompanied by. The library sends only the name. */
function impersonationHeaders(user: unknown): Record<string, string[]> {
  const { "as-uid": uid, "as-groups": groups, "as-user-extra": extra } = Impersonation.parse(user ?? {});
  const headers = [
    ["Impersonate-Uid", uid ? [uid] : []] as const,
    ["Impersonate-Group", groups] as const,
    ...Object.entries(extra ?? {}).map(
      ([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values] as const,
    ),
  ];
  // Node writes a header's characters as single bytes, and the API server reads UTF-8.
  const asBytes = (value: string): string => Buffer.from(value).toString("latin1");
  return Object.fromEntries(headers.flatMap(([name, values]) => (values?.length ? [[name, values.map(asBytes)]] : [])));
}

/** Adds what the library does not read: `tokenFile`, `as-*`, and a plugin's path that is relative to the kubeconfig. */
function completeUsers(users: User[], text: string, file: string): KubeconfigUser[] {
  const folder = dirname(file);
  const entries = /tokenFile|\bas-/.test(text) ? itemsAt(parse(text), ["users"]) : [];
  return users.map((read) => {
    const written = entries.find(({ name }) => name === read.name)?.user;
    const user = { ...read, file, impersonation: impersonationHeaders(written) };
    const tokenFile = textAt(written, ["tokenFile"]);
    if (tokenFile) return { ...user, ...withTokenFile(user.name, resolve(folder, tokenFile)) };
    const command = textAt(user.exec, ["command"]) ?? "";
    return /[/\\]/.test(command) ? { ...user, exec: { ...user.exec, command: resolve(folder, command) } } : user;
  });
}

function loadPodAccount(config: KubeConfig): void {
  const folder = process.env.OFFSHOOT_SERVICE_ACCOUNT_DIR || SERVICE_ACCOUNT;
  if (!existsSync(join(folder, "token"))) {
    throw invalid(
      "no-kubeconfig",
      `There is no kubeconfig, and this pod has no ServiceAccount's token in ${folder}.`,
      "Set automountServiceAccountToken to true for the pod, or set KUBECONFIG.",
    );
  }
  const name = "in-cluster";
  config.loadFromCluster();
  config.loadFromOptions({
    clusters: [{ ...config.getCurrentCluster(), name, caFile: join(folder, "ca.crt") }],
    users: [withTokenFile(name, join(folder, "token"))],
    contexts: [{ name, cluster: name, user: name }],
    currentContext: name,
  });
}

/** Merges as kubectl does: the first file to define a name, or the current context, wins. False for an empty file. */
function mergeFile(config: KubeConfig, file: string): boolean {
  const part = new KubeConfig();
  try {
    const text = readFileSync(file, "utf8");
    if (text.split("\n").every((line) => /^(---)?\s*(#|$)/.test(line))) return false;
    part.loadFromString(text, { onInvalidEntry: "filter" });
    part.makePathsAbsolute(dirname(file));
    part.users = completeUsers(part.users, text, file);
  } catch (error) {
    // Later lines of a parser's message quote the file, which holds credentials.
    const reason = error instanceof Error ? error.message.split("\n")[0] : "";
    throw invalid(
      "bad-kubeconfig",
      `The kubeconfig ${file} cannot be read: ${reason}`,
      "Check it with `kubectl config view`, or set KUBECONFIG to another file.",
    );
  }
  config.clusters.push(...part.clusters.filter(({ name }) => !config.getCluster(name)));
  config.users.push(...part.users.filter(({ name }) => !config.getUser(name)));
  config.contexts.push(...part.contexts.filter(({ name }) => !config.getContextObject(name)));
  config.currentContext ||= part.currentContext;
  return true;
}

export function loadKubeconfig({ kubeconfig = process.env.KUBECONFIG, context }: KubeconfigChoice): KubeConfig {
  const candidates = kubeconfig ? kubeconfig.split(delimiter).filter(Boolean) : [join(homedir(), ".kube", "config")];
  const config = new KubeConfig();
  const files = candidates.filter((file) => existsSync(file) && mergeFile(config, file));
  if (files.length === 0 && !kubeconfig && process.env.KUBERNETES_SERVICE_HOST) {
    loadPodAccount(config);
  } else if (files.length === 0) {
    throw invalid(
      "no-kubeconfig",
      `There is no kubeconfig at ${enumerate(candidates)}.`,
      "Set KUBECONFIG to your cluster's kubeconfig, sign in to your team's server with `offshoot login URL`, or try Offshoot on a sandbox with `offshoot demo`.",
    );
  }

  const chosen = context ?? config.currentContext;
  if (!chosen || !config.getContextObject(chosen)) {
    const names = config.contexts.map(({ name }) => name);
    throw invalid(
      "no-context",
      chosen ? `The kubeconfig has no context "${chosen}".` : "The kubeconfig has no current context.",
      names.length > 0 ? `Choose one with --context; it has ${enumerate(names)}.` : "Add one with `kubectl config`.",
    );
  }
  config.setCurrentContext(chosen);
  if (!URL.canParse(config.getCurrentCluster()?.server ?? "")) {
    throw invalid(
      "bad-kubeconfig",
      `The context "${chosen}" does not lead to a cluster with a valid address.`,
      "Check its cluster's `server` with `kubectl config view`.",
    );
  }
  const user: KubeconfigUser | null = config.getCurrentUser();
  if (user && !user.impersonateUser && Object.keys(user.impersonation ?? {}).length > 0) {
    throw invalid(
      "bad-kubeconfig",
      `The kubeconfig's user "${user.name}" has as-groups, as-uid or as-user-extra, but no \`as\`.`,
      "Name the user to impersonate in `as`, or remove those keys.",
    );
  }
  return config;
}
