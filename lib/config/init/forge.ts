import { z } from "zod";

const TIMEOUT_MS = 5000;

export type ForgeType = "gitlab" | "github" | "gitea";

/** A host's name says more than a file, which a repository keeps when it moves. */
const signs: { type: ForgeType; host: RegExp; file?: RegExp; authorize?: string }[] = [
  { type: "gitlab", host: /gitlab/i, file: /^\.gitlab-ci\.yml$/, authorize: "/oauth/authorize" },
  { type: "github", host: /github/i },
  { type: "gitea", host: /gitea|forgejo|codeberg/i, file: /^\.(gitea|forgejo)\//, authorize: "/login/oauth/authorize" },
];

export function guessForge(url: string, files: string[]): ForgeType | undefined {
  return (signs.find(({ host }) => host.test(url)) ?? signs.find(({ file }) => files.some((path) => file?.test(path))))
    ?.type;
}

/** GitLab and Gitea tell anybody where they sign people in, and each does that at a path of its own. */
export async function askForgeType(url: string): Promise<ForgeType | undefined> {
  const document = await fetch(`${url}/.well-known/openid-configuration`, { signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then((response) => response.json())
    .catch(() => undefined);
  const endpoint = z.object({ authorization_endpoint: z.url() }).safeParse(document).data?.authorization_endpoint;
  return endpoint ? signs.find(({ authorize }) => authorize === new URL(endpoint).pathname)?.type : undefined;
}

/** The variables that a project's `forge` is to name. */
export function forgeKeys(project: string): { tokenEnv: string; webhookSecretEnv: string } {
  const prefix = project.toUpperCase().replaceAll("-", "_").replace(/^\d/, "_$&");
  return { tokenEnv: `${prefix}_TOKEN`, webhookSecretEnv: `${prefix}_WEBHOOK_SECRET` };
}
