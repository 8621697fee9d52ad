import { forgePlace, type ForgeConfig } from "./forge";

/**
 * Gives the web pages of a repository's commits. `forge` is the one that hosts it. Without one, GitLab is known by its
 * host's name, and any other host gets the path that GitHub and Gitea share.
 */
export function commitLinker(
  git: string,
  forge: Pick<ForgeConfig, "type" | "url" | "repository"> | undefined,
): (commit: string) => string | null {
  const { url = "", repository } = forgePlace(forge, git.replace(/[?#].*/, ""));
  if (!repository || !/^https?:\/\//i.test(url) || !URL.canParse(url)) return () => null;
  // An origin has no credentials.
  const { origin, pathname, hostname } = new URL(`${url}/${repository}`);
  const isGitLab = forge && forge.type !== "git" ? forge.type === "gitlab" : /\bgitlab\b/.test(hostname);
  // These hosts only take SSH on port 443.
  const web = origin.replace(/\/\/(?:alt)?ssh\.(git(?:hub|lab)\.com)$/, "//$1");
  return (commit) => `${web}${pathname}${isGitLab ? "/-" : ""}/commit/${commit}`;
}
