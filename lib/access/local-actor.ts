import { userInfo } from "node:os";
import type { Actor } from "@/lib/model/service";

/** Who started the job, as GitLab, GitHub, CircleCI, Buildkite and Jenkins tell it. */
const ciUsers = ["GITLAB_USER_LOGIN", "GITHUB_ACTOR", "CIRCLE_USERNAME", "BUILDKITE_BUILD_CREATOR", "BUILD_USER_ID"];

function systemUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return undefined;
  }
}

/** The person behind this process: the CI job's user, or else the operating system's. */
export function localActor(env: Record<string, string | undefined> = process.env): Actor {
  const names = [...ciUsers.map((variable) => env[variable]), systemUser(), env.USER];
  const name = names.map((each) => each?.trim()).find(Boolean) ?? "unknown";
  // A name on this machine is not the forge's user of that name.
  return env.GITLAB_USER_LOGIN?.trim() || env.GITHUB_ACTOR?.trim() ? { name } : { name, id: "local" };
}
