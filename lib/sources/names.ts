import { createHash } from "node:crypto";
import { SOURCE } from "@/lib/model/component-commits";
import { OffshootError } from "@/lib/model/error";
import { originOf, type Named } from "@/lib/model/names";

const longestName = 32;
/** Among 5,000 branches that read the same, five digits would collide one time in five. */
const hashDigits = 8;

export const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

function readable(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
}

function cut(text: string, length: number): string {
  return text.slice(0, length).replace(/-$/, "");
}

/** Such as `shop-fix-login-rzdmphqo`. Running environments are found by this name, so it must never change. */
export function environmentName(project: { name: string }, branch: string): string {
  const digest = createHash("sha256").update(`${project.name}\0${branch}`).digest("hex");
  const hash = BigInt(`0x${digest}`).toString(36).slice(-hashDigits);
  const words = [cut(readable(project.name), 10), readable(branch)].filter(Boolean).join("-");
  return `${cut(/^[a-z]/.test(words) ? words : `env-${words}`, longestName - hashDigits - 1)}-${hash}`;
}

/** The key of a branch's note. The source's is the default name of the branch's environment. No branch has a space in its name. */
export function noteKey(project: string, branch: string, repository: string = SOURCE): string {
  return environmentName({ name: project }, repository === SOURCE ? branch : `${branch} ${repository}`);
}

/** `ownName`, for an environment that runs a project's branch under another name than the one made for that branch. */
export function ownNameOf({ name, project, branch }: Named): { ownName?: true } {
  if (!project || !branch || originOf(name) !== "managed") return {};
  return name === environmentName({ name: project }, branch) ? {} : { ownName: true };
}

export function withOwnNames<Item extends Named>(items: Item[]): Item[] {
  return items.map((item) => ({ ...item, ...ownNameOf(item) }));
}

/** Equals GitLab's `CI_COMMIT_REF_SLUG`, which pipelines use as an image tag. */
export function branchSlug(branch: string): string {
  return branch
    .toLowerCase()
    .replace(/[^a-z0-9]/gu, "-")
    .slice(0, 63)
    .replace(/^-+|-+$/g, "");
}

export function checkEnvironmentName(name: string): void {
  if (DNS_LABEL.test(name)) return;
  const example = cut(readable(name), 63) || "my-review";
  const other = originOf(name) === "managed" ? "" : " An unmanaged environment can only be looked at and torn down.";
  throw new OffshootError({
    class: "invalid",
    code: "bad-name",
    message: `${JSON.stringify(name.slice(0, 200))} cannot be an environment's name.`,
    fix: `Use up to 63 lower-case letters, digits and hyphens, with no hyphen at either end, such as "${example}".${other}`,
  });
}

/** The rules of `git check-ref-format`. They also keep a name from being read as a refspec or a pattern. */
export function isBranchName(name: string): boolean {
  const hasControl = [...name].some((character) => character <= " " || character === "\x7f");
  if (hasControl || /[~^:?*[\\]|\.\.|@\{|\.$/.test(name)) return false;
  return name.split("/").every((part) => part !== "" && !part.startsWith(".") && !part.endsWith(".lock"));
}
