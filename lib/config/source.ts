import { isAbsolute, normalize, sep } from "node:path";
import { z } from "zod";
import { SOURCE } from "@/lib/model/component-commits";
import { isBranchName } from "@/lib/sources/names";
import { listOf, mapOf, NonBlank, oneOf, reportIssue, section, textThat, Variable } from "./fields";

export function pathInside(what: string, fix: string): z.ZodString {
  return textThat((text) => text !== "" && !isAbsolute(text) && normalize(text).split(sep)[0] !== "..", what, fix);
}

const repositoryKeys = {
  git: NonBlank.optional().describe("The repository's HTTPS or SSH address, or its path."),
  tokenEnv: z.string().optional().describe("The variable with the Git token."),
  fallback: textThat(isBranchName, "a branch's name", "Write it as `git branch` does, such as develop.")
    .optional()
    .describe("With components: the branch for environments whose own it lacks. By default the default branch."),
  deployOn: oneOf("push", "pipeline")
    .optional()
    .describe("With components: when this repository's new commits are deployed, in the place of forge.deployOn."),
};

export interface GitConfig {
  git: string;
  tokenEnv?: string;
  fallback?: string;
  deployOn?: "push" | "pipeline";
}

// No message here repeats the value, which may be a token that was pasted in the wrong place.
function checkCredentials({ git, tokenEnv }: Partial<GitConfig>, context: z.RefinementCtx): void {
  if (git !== undefined && /^[a-z+]+:\/\/[^/@]*:[^/]*@/i.test(git))
    reportIssue(context, ["git"], "has a password in its address, where other users of this machine could read it", {
      fix: "Take it out, put it in an environment variable, and name that variable in tokenEnv.",
    });
  // Checked here and not as a field, whose fault would hide those of the address.
  const [misnamed] = Variable.optional().safeParse(tokenEnv).error?.issues ?? [];
  if (misnamed) context.addIssue({ ...misnamed, path: ["tokenEnv"], continue: true });
  else if (tokenEnv !== undefined && !/^https?:\/\//i.test(git ?? ""))
    reportIssue(context, ["tokenEnv"], "is only used with an https:// or http:// address", {
      fix: "Remove it, or use the repository's HTTPS address. Over SSH, Git uses your keys.",
    });
}

export const SourceConfig = section({
  ...repositoryKeys,
  directory: NonBlank.optional().describe("A folder that is deployed as it is, from this file's folder."),
}).transform(({ git, directory, ...rest }, context): GitConfig | { directory: string } => {
  if ((git === undefined) === (directory === undefined))
    reportIssue(context, [], "needs exactly one of git and directory", {
      fix: "Write {git: https://gitlab.example.com/acme/shop.git} or {directory: ./shop}.",
    });
  checkCredentials({ git, ...rest }, context);
  for (const key of ["fallback", "deployOn"] as const)
    if (git === undefined && rest[key]) reportIssue(context, [key], "needs a Git source", { fix: "Remove it." });
  return git === undefined ? { directory: directory ?? "" } : { git: git.trim(), ...rest };
});

const ComponentConfig = section({
  ...repositoryKeys,
  paths: listOf(pathInside("a path inside the repository", "Write it from the repository's top, such as services/web."))
    .refine((paths) => paths.length > 0, { message: "is empty", params: { fix: "Name a folder, or remove the key." } })
    .optional()
    .describe("Its commit is the newest that touched one of these. They are in `source` unless it has its own `git`."),
}).transform((written, context): Partial<GitConfig> & { paths?: string[] } => {
  if (written.git === undefined && written.paths === undefined)
    reportIssue(context, [], "needs git, paths or both", {
      fix: "Write {git: https://gitlab.example.com/acme/web.git} or {paths: [services/web]}.",
    });
  checkCredentials(written, context);
  return { ...written, git: written.git?.trim() };
});

const ComponentName = textThat(
  (name) => /^[A-Za-z][\w-]{0,39}$/.test(name) && name !== SOURCE,
  "a name that a component can have",
  `Use a letter and then up to 39 letters, digits, '-' and '_', such as web. The name ${SOURCE} is taken.`,
);

export const ComponentsConfig = mapOf(ComponentName, ComponentConfig);
