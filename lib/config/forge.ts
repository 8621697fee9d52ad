import { z } from "zod";
import { Duration, parseDuration } from "@/lib/model/duration";
import { GitHubApp } from "@/lib/sources/github-app";
import { reportIssue, Flag, listOf, oneOf, section, textThat, Variable } from "./fields";

export const WebAddress = z.string().superRefine((text, context) => {
  if (/^https?:\/\/[^\s@?#]+$/i.test(text) && URL.canParse(text)) return;
  reportIssue(context, [], "is not a plain web address", { fix: "Write it like https://gitlab.example.com." });
});

/** The `forge` of a project: how a server keeps its environments in step. */
export const ForgeConfig = section({
  type: oneOf("gitlab", "github", "gitea", "git").describe("`gitea` is for Forgejo too, and `git` only polls."),
  url: WebAddress.optional().describe("The forge's web address. By default from source.git, as `repository` is."),
  repository: textThat(
    (text) => /^[\w.-]+(\/[\w.-]+)+$/.test(text),
    "a repository's path",
    "Write it as its address has it, such as acme/shop.",
  ).optional(),
  tokenEnv: Variable.optional().describe("The variable with the API token."),
  app: section({
    id: textThat(
      (text) => /^[\w.]{1,40}$/.test(text),
      "an app's id",
      "Copy the App ID or the Client ID from the app's settings.",
    ),
    privateKeyEnv: Variable.describe("The variable with the text of the app's private key."),
  })
    .optional()
    .describe("A GitHub App, in the place of tokenEnv. Offshoot gets its tokens, and renews them."),
  webhookSecretEnv: Variable.optional().describe("The variable with the webhook's secret."),
  launch: oneOf("manual", "merge-requests")
    .optional()
    .describe("Whether a merge request gets an environment by itself. By default manual."),
  label: textThat((text) => text.trim() !== "", "a label", "Name one, or remove the key.")
    .optional()
    .describe("Launches every request with this label, and no other."),
  skipDrafts: Flag.default(false).describe("A draft launches nothing."),
  deployOn: oneOf("push", "pipeline", "manual")
    .optional()
    .describe("When a new commit is deployed. By default pipeline with a token, and else push."),
  requiredChecks: listOf(textThat((text) => text.trim() !== "", "a check's name", "Name one, such as ci/build."))
    .optional()
    .describe(
      "The checks that must have reported before a commit is built, in the place of those that Offshoot infers.",
    ),
  trustForks: Flag.default(false).describe(
    "Gives forks the project's copies and secret parameters. Their commits still need approval.",
  ),
  poll: textThat(
    (text) => Duration.safeParse(text).success && parseDuration(text) >= 1000 && parseDuration(text) <= 864e5,
    "a duration from 1s to 1d",
    "Write a number and a unit, such as 30s or 5m.",
  )
    .default("30s")
    .describe("How often every branch is looked at, from 1s to 1d. By default 30s."),
}).transform((written, context) => {
  const { type, tokenEnv, app, webhookSecretEnv, label, requiredChecks } = written;
  const launch = written.launch ?? (label ? "merge-requests" : "manual");
  const deployOn = written.deployOn ?? (tokenEnv || app ? "pipeline" : "push");
  const needy = { launch: written.launch === "merge-requests", label, deployOn: written.deployOn === "pipeline" };
  if (type === "git") {
    for (const [key, used] of Object.entries({ ...needy, tokenEnv, webhookSecretEnv }))
      if (used)
        reportIssue(context, [key], "needs a forge", { fix: "Remove it, or set type to gitea, gitlab or github." });
  } else if (!tokenEnv && !app && !webhookSecretEnv) {
    for (const [key, used] of Object.entries(needy))
      if (used)
        reportIssue(context, [key], "needs a way to hear from the forge", {
          fix: "Add tokenEnv, webhookSecretEnv or both.",
        });
  }
  if (app && type !== "github") reportIssue(context, ["app"], "needs GitHub", { fix: "Use tokenEnv instead." });
  else if (app && tokenEnv) reportIssue(context, ["app"], "cannot go with tokenEnv", { fix: "Remove one of the two." });
  if (requiredChecks && type !== "github" && type !== "gitea")
    reportIssue(context, ["requiredChecks"], "needs GitHub or Gitea", { fix: "Remove it." });
  if (label && launch === "manual")
    reportIssue(context, ["label"], "cannot go with launch: manual", { fix: "Remove one of the two." });
  return { ...written, launch, deployOn };
});
export type ForgeConfig = z.output<typeof ForgeConfig>;

/** The forge's web address and the repository's path in it: as written, or else from the Git address. */
export function forgePlace(
  forge: Pick<ForgeConfig, "url" | "repository"> | undefined,
  git: string,
): { url?: string; repository?: string } {
  const web = /^(https?:\/\/)(?:[^/@]*@)?([^/]+)\/(.+)$/i.exec(git);
  const ssh =
    /^ssh:\/\/(?:[^/@]*@)?([^/:]+)(?::\d+)?\/(.+)$/i.exec(git) ?? /^(?:[^/@]*@)?([^/:]{2,}):(?!\/\/)(.+)$/.exec(git);
  const [origin, path] = web ? [`${web[1]}${web[2]}`, web[3]] : ssh ? [`https://${ssh[1]}`, ssh[2]] : [];
  const url = forge?.url?.replace(/\/+$/, "") ?? origin;
  // A self-managed GitLab may live in a folder of its host.
  const folder = url && URL.canParse(url) ? `${new URL(url).pathname.slice(1)}/` : "/";
  const inside = web && path?.startsWith(folder) ? path.slice(folder.length) : path;
  return { url, repository: forge?.repository ?? inside?.replace(/^\/+|(\.git)?\/*$/g, "") };
}

/** Where the REST API of the GitHub at this web address is. */
export function githubApiAddress(url: string): string {
  const host = new URL(url).hostname.replace(/^(www|ssh)\.(?=github\.com$)/, "");
  return host === "github.com" || host.endsWith(".ghe.com") ? `https://api.${host}` : `${url}/api/v3`;
}

interface WithForge {
  forge?: ForgeConfig;
  source: { git: string; tokenEnv?: string } | { directory: string };
}

/** By their settings, so that a reload of the file keeps the tokens. */
const apps = new Map<string, GitHubApp>();

export function githubAppOf({ forge, source }: WithForge): GitHubApp | undefined {
  if (!forge?.app || !("git" in source)) return undefined;
  const { url, repository } = forgePlace(forge, source.git);
  if (!url || !repository) return undefined;
  const settings = { ...forge.app, api: githubApiAddress(url), repository };
  const key = JSON.stringify(settings);
  if (!apps.has(key)) apps.set(key, new GitHubApp(settings));
  return apps.get(key);
}

/** The app whose token Git fetches with: if the source has no token of its own, and is at the forge's web address. */
export function sourceAppOf(project: WithForge): GitHubApp | undefined {
  const { forge, source } = project;
  if (!forge?.app || !("git" in source) || source.tokenEnv || !/^https?:/i.test(source.git)) return undefined;
  const [home, own] = [forgePlace(forge, source.git).url, forgePlace(undefined, source.git).url];
  return home?.toLowerCase() === own?.toLowerCase() ? githubAppOf(project) : undefined;
}

/** What is wrong between a project's `forge` and its `source`. */
export function checkForge<Project extends WithForge>(project: Project, context: z.RefinementCtx): Project {
  const { forge, source } = project;
  if (!forge) return project;
  const { url, repository } = forgePlace(forge, "git" in source ? source.git : "");
  if (!("git" in source))
    reportIssue(context, ["forge"], "needs a Git source", { fix: "Remove it, or write source: {git: ADDRESS}." });
  else if ((forge.tokenEnv || forge.app) && !(url && repository))
    reportIssue(context, ["forge"], "has a token, but source.git does not say where the forge is", {
      fix: "Add url and repository, such as url: https://gitlab.example.com and repository: acme/shop.",
    });
  return project;
}
