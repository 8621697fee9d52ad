import { posix } from "node:path";
import { stringify } from "yaml";
import { forgeWords } from "@/lib/model/forge-words";
import { inline, type DraftedConfig } from "./draft";
import type { Team } from "./team";

export const VALUES_FILE = "offshoot.values.yaml";
export const CLIENT_SECRET = "OFFSHOOT_CLIENT_SECRET";

export function signInType({ forge: { type } }: Team): string {
  return type === "gitlab" || type === "github" ? type : "oidc";
}

/** Beside the project's first image, where the cluster can pull from. One of Docker Hub's may be anybody's. */
export function imageRepository({ images }: DraftedConfig): string | undefined {
  const own = images.find((image) => /^[^/]*[.:][^/]*\//.test(image));
  return own && `${posix.dirname(own)}/offshoot`;
}

/** Gitea can be set to take any address unverified, so its admins are named by their team. */
function rolesOf({ forge: { type, owner }, email }: Team): Record<"admin" | "developer", Record<string, string[]>> {
  return {
    admin: type === "gitea" ? { groups: [`${owner}:owners`] } : { emails: email ? [email] : [] },
    developer: { groups: type ? [owner] : [] },
  };
}

/** Adds sign-in, roles and the gate to a project's draft, and gives the chart's values. */
export function teamFiles(team: Team, drafted: DraftedConfig): { text: string; values: string; found: string[] } {
  const { url, domain, forge, gate, className } = team;
  const { admin, developer } = rolesOf(team);
  const settings = [
    "signIn:",
    `  type: ${signInType(team)}`,
    `  url: ${forge.type ? inline(forge.url) : "# the issuer"}`,
    ...(forge.type === "gitea" ? ["  name: Gitea", "  usernameClaim: preferred_username"] : []),
    "  clientId: # from the application that you register",
    `  clientSecretEnv: ${CLIENT_SECRET}`,
    "# Each takes groups, emails and domains. There are also viewer and operator.",
    "roles:",
    `  admin: ${inline(admin)}`,
    `  developer: ${inline(developer)}`,
    ...(gate ? ["# Only the team opens an environment, and opening one wakes it.", stringify({ gate })] : [""]),
  ];
  const repository = imageRepository(drafted);
  const values = {
    url: url.origin,
    image: { repository: repository ?? "" },
    ...(repository && { imagePullSecrets: drafted.pullSecrets.map((name) => ({ name })) }),
    ingress: { className: className ?? "", tlsSecretName: "" },
    ...(gate && { gate: { domains: [domain] } }),
  };
  const named = (holders: object): string => Object.values(holders).flat().join(", ") || "nobody yet";
  return {
    text: drafted.text + settings.join("\n"),
    values: `# For Offshoot's chart, whose own values.yaml explains these and the rest.\n${stringify(values)}`,
    found: [
      ...drafted.found,
      `Forge:     ${forge.type ? forgeWords[forge.type].name : "not recognised, so it is polled as plain Git"}`,
      `Roles:     admin for ${named(admin)}, developer for ${named(developer)}`,
      `Gate:      ${gate ? `through the IngressClass ${className}` : `none, so anybody can open an environment: ${team.noGate}`}`,
      `Chart:     its values are in ${VALUES_FILE}`,
    ],
  };
}
