import { formatPath, type Path } from "@/lib/kube/path";
import type { UnlocatedProblem } from "@/lib/manifests/manifest";

const code = "bad-kustomization";

/** Why a Kustomization is not given to Kustomize. */
export const refusals = {
  notAMap: { code, message: "This is not a Kustomization.", fix: "Write a map with keys such as `resources`." },
  chart: {
    code: "plugin-not-allowed",
    message: "This has Kustomize run Helm as a plugin, and Offshoot renders with no plugins.",
    fix: "List the chart under `helmCharts` in the Kustomization.",
  },
  plugin: (kind: string): UnlocatedProblem => ({
    code: "plugin-not-allowed",
    message: `${kind || "This"} is not one of Kustomize's built-in generators and transformers, and Offshoot renders with no plugins.`,
    fix: "Use one with `apiVersion: builtin`, or render in your pipeline and deploy the output with -f.",
  }),
  notText: (path: Path): UnlocatedProblem => ({
    code,
    message: `${formatPath(path)} must be a path.`,
    fix: "Write it as text, in quotes if it looks like a number.",
  }),
  missing: (reference: string): UnlocatedProblem => ({
    code: "missing-file",
    message: `There is no file ${reference}.`,
    fix: "Write the path from the Kustomization's own folder, and check that the file is committed.",
  }),
  noKustomization: (folder: string): UnlocatedProblem => ({
    code,
    message: `The folder ${folder} has no kustomization.yaml.`,
    fix: "Add one, or name the folder's files one by one.",
  }),
  noChart: (folder: string): UnlocatedProblem => ({
    code: "missing-dependency",
    message: `There is no chart in ${folder}, and its item of helmCharts has no repo.`,
    fix: "Commit the chart there, or name its repository.",
  }),
  remotes: (most: number): UnlocatedProblem => ({
    code: "too-many-files",
    message: `The Kustomization fetches more than the limit of ${most} addresses.`,
    fix: "Copy some of them into the repository.",
  }),
};
