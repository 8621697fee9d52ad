import { z } from "zod";
import { builtInVariables } from "@/lib/manifests/variables";
import { SOURCE } from "@/lib/model/component-commits";
import type { ProjectInfo } from "@/lib/model/project";
import { DNS_LABEL } from "@/lib/sources/names";
import { RolesConfig, SignInConfig } from "./access";
import { AllowConfig } from "./allow";
import { checkComponents, componentsOf, hasComponents } from "./components";
import { CapsConfig, checkPolicies, PolicyConfig } from "./policy";
import {
  durationSuchAs,
  Flag,
  listOf,
  mapOf,
  NonBlank,
  readBoolean,
  section,
  textThat,
  Link,
  VARIABLE_NAME,
} from "./fields";
import { ChecksConfig } from "./checks";
import { CloneConfig } from "./clone";
import { checkClusters, ClustersConfig, clustersOf, ProjectClusters } from "./clusters";
import { CopyList } from "./copy";
import { checkRuleProjects, DiscoverConfig, StaleConfig } from "./discover";
import { ExpiryConfig } from "./expiry";
import { checkForge, ForgeConfig } from "./forge";
import { checkAccess, GateConfig, GatewayNames, projectGateKeys } from "./gate";
import { HelmConfig } from "./helm";
import { ParameterConfig, variableAdvice } from "./parameters";
import { PricesConfig } from "./prices";
import { SleepConfig } from "./sleep";
import { ComponentsConfig, pathInside, SourceConfig } from "./source";

const Time = durationSuchAs("90s, 10m, 1h30m or 3d");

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

const ManifestPath = pathInside(
  "a path inside the source",
  "Write it from the top of the repository or directory, such as deploy/review.",
);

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
  source: SourceConfig.describe("A Git repository or a folder."),
  components: ComponentsConfig.describe(
    "More repositories, or folders of one, by name. Manifests read their commits as ${WEB_COMMIT}.",
  ),
  manifests: listOf(ManifestPath)
    .refine((paths) => paths.length > 0, { message: "is empty", params: { fix: "Name a file or a folder." } })
    .default(["."])
    .describe("A file, folder, Kustomization or chart inside the source, or a list of them."),
  helm: HelmConfig.optional().describe("A chart's values and repositories."),
  images: mapOf(NonBlank, NonBlank).describe("Image names, and the reference that each is rewritten to."),
  url: Link.optional().describe("An environment's link, such as https://${ENVIRONMENT}.review.example.com."),
  links: mapOf(NonBlank, Link).describe("More links, by title."),
  notes: z.string().optional().describe("Markdown, shown beside the link."),
  ...projectGateKeys,
  gateways: GatewayNames.default([]).describe("The Gateways that HTTPRoutes may attach to, such as infra/review."),
  cluster: ProjectClusters.optional().describe(
    "Where new environments go: one of `clusters`, or a list to choose from. The first is the default.",
  ),
  namespace: Namespace.optional().describe(
    "An existing namespace that all environments share. Without it, each gets its own.",
  ),
  namespaceLabels: Labels.describe("Put on the namespaces that Offshoot makes."),
  namespaceAnnotations: mapOf(LabelKey, z.string()).describe("Put on the namespaces that Offshoot makes."),
  labels: Labels.describe("Put on each environment, for filters. A label that a deploy set or took off stays so."),
  ttl: Time.optional().describe("An environment's lifetime, such as 3d."),
  sleep: SleepConfig.optional().describe("When environments sleep by themselves."),
  caps: CapsConfig.optional().describe("How many environments there may be, in all and for one person."),
  policies: PolicyConfig.optional().describe(
    "A ResourceQuota, LimitRange and NetworkPolicy for each environment's namespace.",
  ),
  parameters: mapOf(ParameterName, ParameterConfig).describe(
    "Variables that the launch form asks for, by name. Manifests read them as ${NAME}.",
  ),
  copy: CopyList.describe("Secrets and ConfigMaps to copy into each environment, such as secret/registry-login."),
  allow: AllowConfig.prefault({}).describe(
    "What the manifests may do beyond their environment. Each refusal names the entry that permits it.",
  ),
  consent: section({ replace: Replace.default(false) })
    .prefault({})
    .describe("Standing consent to replace objects whose immutable fields change."),
  waitForImage: Time.optional().describe("How long a missing image counts as not pushed yet."),
  timeout: Time.optional().describe("How long a rollout may take. By default 10m."),
  checks: ChecksConfig.optional().describe("What an environment's own address must answer before it is ready."),
  tests: Flag.optional().describe("Run a chart's test hooks after each deploy."),
  exec: Flag.optional().describe("false switches shells and commands in its environments off."),
  portForward: Flag.optional().describe("false switches forwarded ports off."),
  cloneFrom: NonBlank.optional().describe("A branch. Each other branch is launched as a clone of its environment."),
  forge: ForgeConfig.optional().describe(
    "Keeps environments in step with GitLab, GitHub, Gitea, Forgejo or a plain Git remote.",
  ),
  roles: RolesConfig.optional().describe(
    "Who is a viewer, developer, operator or admin, by group, e-mail address or domain.",
  ),
});

const ProjectName = textThat(
  (name) => DNS_LABEL.test(name),
  "a name that a project can have",
  "Use up to 63 lower-case letters, digits and hyphens, such as shop.",
);

export const Config = section({
  projects: mapOf(
    ProjectName,
    ProjectConfig.superRefine(checkPolicies).transform(checkForge).transform(checkComponents),
  ).describe("Where manifests come from, and the rules for their environments, by the project's name."),
  clusters: ClustersConfig.describe("More clusters, by name. The one that the server runs with is `default`."),
  expiry: ExpiryConfig.describe("Warnings before an expiry, and the brake on mass removal."),
  signIn: SignInConfig.optional().describe("The identity provider. A change needs a restart."),
  roles: RolesConfig.optional().describe(
    "Who is a viewer, developer, operator or admin, by group, e-mail address or domain.",
  ),
  gate: GateConfig.optional().describe("Makes ingress controllers ask Offshoot who may open an environment."),
  clone: CloneConfig.describe("How a clone copies volumes."),
  discover: DiscoverConfig.describe("Rules that find the environments that other tools made."),
  stale: StaleConfig.describe("How long it takes until an environment is in the clean-up queue."),
  prices: PricesConfig.optional().describe("What requests cost. With them, estimates of money are shown."),
})
  .superRefine(checkRuleProjects)
  .superRefine(checkClusters)
  .superRefine(checkAccess);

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
    ...(project.cluster && { clusters: clustersOf(project) }),
    cloneFrom: project.cloneFrom,
    ttl: project.ttl ?? null,
    forge: project.forge && { type: project.forge.type, deployOn: project.forge.deployOn },
    ...(project.exec === false && { exec: false }),
    ...(project.portForward === false && { portForward: false }),
    ...(hasComponents(project) && {
      components: componentsOf(project)
        .filter(({ name }) => name !== SOURCE)
        .map((component) => ({ ...component, repository: component.repository.name })),
    }),
  };
}
