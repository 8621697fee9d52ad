/** By a key's name, or where that says too little, by its parent's and its own. */
const help: Record<string, string> = {
  projects: "Where manifests come from, and the rules for their environments, by the project's name.",
  expiry: "Warnings before an expiry, and the brake on mass removal.",
  discover: "Rules that find the environments that other tools made.",
  stale: "How long it takes until an environment is in the clean-up queue.",
  signIn: "The identity provider. A change needs a restart.",
  roles: "Who is a viewer, developer, operator or admin, by group, e-mail address or domain.",

  source: "A Git repository or a folder.",
  git: "The repository's HTTPS or SSH address, or its path.",
  directory: "A folder that is deployed as it is, from this file's folder.",
  tokenEnv: "The name of the environment variable that holds the token.",
  manifests: "A file, folder, Kustomization or chart inside the source, or a list of them.",
  helm: "A chart's values and repositories.",
  valuesFiles: "Values files, from the chart's folder.",
  "helm.values": "Values that win over the files'. They take variables such as ${COMMIT}.",
  images: "Image names, and the reference that each is rewritten to.",
  "*.url": "An environment's link, such as https://${ENVIRONMENT}.review.example.com.",
  links: "More links, by title.",
  notes: "Markdown, shown beside the link.",
  "*.namespace": "An existing namespace that all environments share. Without it, each gets its own.",
  namespaceLabels: "Put on the namespaces that Offshoot makes.",
  namespaceAnnotations: "Put on the namespaces that Offshoot makes.",
  labels: "Put on each environment, for filters.",
  ttl: "An environment's lifetime, such as 3d.",
  sleep: "When environments sleep by themselves.",
  "sleep.after": "How long after its last use, such as 4h.",
  "sleep.at": 'A time such as "Mon-Fri 19:00", or a cron expression.',
  wakeAt: "When what the schedule put to sleep wakes.",
  timeZone: "Such as Europe/Berlin.",
  caps: "How many environments there may be, in all and for one person.",
  policies: "A ResourceQuota, LimitRange and NetworkPolicy for each environment's namespace.",
  parameters: "Variables that the launch form asks for, by name. Manifests read them as ${NAME}.",
  copy: "Secrets and ConfigMaps to copy into each environment, such as secret/registry-login.",
  allow: "What the manifests may do beyond their environment. Each refusal names the entry that permits it.",
  consent: "Standing consent to replace objects whose immutable fields change.",
  waitForImage: "How long a missing image counts as not pushed yet.",
  timeout: "How long a rollout may take. By default 10m.",
  forge: "Keeps environments in step with GitLab, GitHub or a plain Git remote.",
  webhookSecretEnv: "The name of the environment variable that holds the webhook's secret.",
  launch: "Whether a merge request gets an environment by itself.",
  deployOn: "When a new commit is deployed.",
  trustForks: "Deploys a fork's request without approval.",

  warnBefore: "How long before an expiry its owner is warned. By default 1d.",
  keepVolumes: "How long an expired environment with volumes sleeps before it is removed. By default 1d.",
  webhookEnv: "The name of the environment variable that holds a chat webhook's address.",
  brake: "A pass that would remove at least this many, and more than this share, waits for approval.",
  groupBy: "The label whose values tell environments apart in a shared namespace.",
  namespaceSelector: "A label selector. Each namespace that it finds is an environment.",
  "signIn.url": "The issuer, or the address of GitLab or GitHub.",
  clientSecretEnv: "The name of the environment variable that holds the client's secret.",
  session: "How long a sign-in lasts. By default 12h.",
};

/** What an editor shows for a key of offshoot.yaml. `*` in the path stands for a name that the user chose. */
export function keyHelp(path: string[]): string | undefined {
  // These hold Kubernetes' own fields.
  if (path.slice(0, -1).includes("policies")) return undefined;
  return help[path.slice(-2).join(".")] ?? help[path.at(-1) ?? ""];
}
