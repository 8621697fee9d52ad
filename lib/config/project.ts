import { isAbsolute, normalize, sep } from "node:path";
import { z } from "zod";
import { Duration } from "@/lib/model/duration";
import type { ProjectInfo } from "@/lib/model/project";
import { RolesConfig, SignInConfig } from "./access";
import { AllowConfig } from "./allow";
import { CapsConfig } from "./caps";
import { complain, listOf, mapOf, readBoolean, section, textThat } from "./fields";
import { CopyList } from "./copy";
import { checkRuleProjects, DiscoverConfig, StaleConfig } from "./discover";
import { ExpiryConfig } from "./expiry";
import { checkForge, ForgeConfig } from "./forge";
import { HelmConfig } from "./helm";
import { DNS_LABEL } from "@/lib/sources/names";
import { builtInVariables, ParameterConfig, VARIABLE_NAME, variableAdvice } from "./parameters";
import { checkPolicies, PolicyConfig } from "./policy";
import { SleepConfig } from "./sleep";

const Text = textThat((text) => text.trim() !== "", "a value", "Give it a value, or remove the key.");

const Time = textThat(
  (text) => Duration.safeParse(text).success,
  "a duration",
  "Write a number and a unit, such as 90s, 10m, 1h30m or 3d.",
);

const Namespace = textThat(
  (text) => DNS_LABEL.test(text),
  "a namespace's name",
  "Use up to 63 lower-case letters, digits and hyphens. Leave `namespace` out for one namespace per environment.",
);

const labelWord = "[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";
const labelAdvice = "Use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end.";
const LabelKey = textThat(
  (text) => new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${labelWord}$`).test(text),
  "a valid key",
  `${labelAdvice} A prefix such as example.com/ may come first.`,
);
const Labels = mapOf(
  LabelKey,
  textThat((text) => new RegExp(`^(${labelWord})?$`).test(text), "a label's value", labelAdvice),
);

const Link = textThat(
  (text) => /^(https?:\/\/\S|\$\{\w+\})\S*$/i.test(text),
  "a web address",
  "Start it with https:// or http://, such as https://${ENVIRONMENT}.review.example.com.",
);

const ManifestPath = textThat(
  (text) => text !== "" && !isAbsolute(text) && normalize(text).split(sep)[0] !== "..",
  "a path inside the source",
  "Write it from the top of the repository or directory, such as deploy/review.",
);

type Source = { git: string; tokenEnv?: string } | { directory: string };

// No message here repeats the value, which may be a token that was pasted in the wrong place.
const SourceConfig = section({
  git: Text.optional(),
  tokenEnv: z.string().optional(),
  directory: Text.optional(),
}).transform(({ git, tokenEnv, directory }, context): Source => {
  if ((git === undefined) === (directory === undefined))
    complain(context, [], "needs exactly one of git and directory", {
      fix: "Write {git: https://gitlab.example.com/acme/shop.git} or {directory: ./shop}.",
    });
  if (git !== undefined && /^[a-z+]+:\/\/[^/@]*:[^/]*@/i.test(git))
    complain(context, ["git"], "has a password in its address, where other users of this machine could read it", {
      fix: "Take it out, put it in an environment variable, and name that variable in tokenEnv.",
    });
  if (tokenEnv !== undefined && (!VARIABLE_NAME.test(tokenEnv) || /^(gh[pousr]|github_pat)_/.test(tokenEnv)))
    complain(context, ["tokenEnv"], "is not the name of an environment variable", {
      fix: "Write the name alone, such as SHOP_TOKEN: not the token, and no $.",
    });
  else if (tokenEnv !== undefined && !/^https?:\/\//i.test(git ?? ""))
    complain(context, ["tokenEnv"], "is only used with an https:// or http:// address", {
      fix: "Remove it, or use the repository's HTTPS address. Over SSH, Git uses your keys.",
    });
  return git === undefined ? { directory: directory ?? "" } : { git: git.trim(), tokenEnv };
});

const Replace = listOf(
  textThat(
    (text) => readBoolean(text) !== undefined || /^[A-Z][A-Za-z0-9]*(\/\S+)?$/.test(text),
    "true, false, a kind or Kind/name",
    "Write true, or a list such as [Service, StatefulSet/db].",
  ),
).transform((items): boolean | string[] => (items.length === 1 ? readBoolean(items[0] ?? "") : undefined) ?? items);

const ParameterName = textThat(
  (name) => VARIABLE_NAME.test(name) && !builtInVariables.includes(name),
  "a name that a parameter can have",
  `${variableAdvice} These are taken: ${builtInVariables.join(", ")}.`,
);

const ProjectConfig = section({
  source: SourceConfig,
  manifests: listOf(ManifestPath)
    .refine((paths) => paths.length > 0, { message: "is empty", params: { fix: "Name a file or a folder." } })
    .default(["."]),
  helm: HelmConfig.optional(),
  images: mapOf(Text, Text),
  url: Link.optional(),
  links: mapOf(Text, Link),
  notes: z.string().optional(),
  namespace: Namespace.optional(),
  namespaceLabels: Labels,
  namespaceAnnotations: mapOf(LabelKey, z.string()),
  labels: Labels,
  ttl: Time.optional(),
  sleep: SleepConfig.optional(),
  caps: CapsConfig.optional(),
  policies: PolicyConfig.optional(),
  parameters: mapOf(ParameterName, ParameterConfig),
  copy: CopyList,
  allow: AllowConfig.prefault({}),
  consent: section({ replace: Replace.default(false) }).prefault({}),
  waitForImage: Time.optional(),
  timeout: Time.optional(),
  forge: ForgeConfig.optional(),
  roles: RolesConfig.optional(),
});

const ProjectName = textThat(
  (name) => DNS_LABEL.test(name),
  "a name that a project can have",
  "Use up to 63 lower-case letters, digits and hyphens, such as shop.",
);

export const Config = section({
  projects: mapOf(ProjectName, ProjectConfig.superRefine(checkPolicies).transform(checkForge)),
  expiry: ExpiryConfig,
  signIn: SignInConfig.optional(),
  roles: RolesConfig.optional(),
  discover: DiscoverConfig,
  stale: StaleConfig,
}).superRefine(checkRuleProjects);

/** Local paths in `source` are absolute. `manifests` are relative to the source's top. */
export type Project = z.output<typeof ProjectConfig> & { name: string };

export function projectInfo(project: Project): ProjectInfo {
  return {
    name: project.name,
    source: "git" in project.source ? "git" : "directory",
    parameters: Object.entries(project.parameters).map(([name, parameter]) => ({
      name,
      ...parameter,
      default: parameter.type === "secret" ? undefined : parameter.default,
    })),
    labels: project.labels,
    ttl: project.ttl ?? null,
    forge: project.forge && { type: project.forge.type, deployOn: project.forge.deployOn },
  };
}
