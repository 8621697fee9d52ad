import type { Check } from "@/lib/model/setup";
import { onPath } from "@/lib/programs/installed";
import { findInstalled } from "@/lib/programs/locate";
import { outputOf } from "@/lib/programs/run";
import type { Project } from "@/lib/config/project";
import { check, failed, skipped, warned } from "./check";

function checkGit(addresses: string[]): Promise<Check> {
  return check("programs", "git", async () => {
    if (addresses.length === 0 && onPath("git").length === 0) return skipped("No project has a Git source.");
    const version = (await outputOf("git", ["--version"])).replace("git version", "Version").trim();
    const overSsh = addresses.some((address) => /^(ssh:|[^/:]{2,}:(?!\/\/))/i.test(address));
    if (!overSsh || process.env.GIT_SSH_COMMAND || process.env.GIT_SSH || onPath("ssh").length > 0)
      return `${version}.`;
    const message = "A source is reached over SSH, but there is no ssh on PATH.";
    return failed({ code: "program-missing", message, fix: "Install OpenSSH's client, or use the HTTPS address." });
  });
}

function checkRenderer(name: "helm" | "kustomize", renders: string, isNeeded: boolean): Promise<Check> {
  return check("programs", name, async () => {
    const { file, faults } = await findInstalled(name);
    if (file) return `${file} renders ${renders}.`;
    const message = `There is no ${name} that Offshoot can use, so it fetches one when it first meets ${renders}.`;
    if (!isNeeded && faults.length === 0) return skipped(message);
    return warned({
      code: "program-missing",
      message,
      evidence: faults,
      fix: `Without a network, put ${name} on PATH.`,
    });
  });
}

export function checkPrograms(projects: Project[]): Promise<Check>[] {
  const addresses = projects.flatMap(({ source }) => ("git" in source ? source.git : []));
  const hasCharts = projects.some(({ helm }) => helm);
  return [
    checkGit(addresses),
    checkRenderer("helm", "charts", hasCharts),
    checkRenderer("kustomize", "Kustomizations", false),
  ];
}
