import { onTestFinished, vi } from "vitest";
import { github } from "@/lib/forges/github";
import { gitlab } from "@/lib/forges/gitlab";
import { Rest } from "@/lib/forges/rest";
import { forgeSecrets, LocalForge } from "@/test/support/forge/local-forge";
import { REPOSITORY } from "@/test/support/forge/state";

/** A local forge, and Offshoot's client of it with a clock that the test sets. */
export async function connect(
  type: "gitlab" | "github",
  { token = forgeSecrets.FORGE_TOKEN, required = undefined as string[] | undefined } = {},
) {
  const local = await LocalForge.start(type, {});
  vi.stubEnv("FORGE_TOKEN", token);
  onTestFinished(() => local.close());
  const clock = { time: 1_800_000_000_000, now: () => clock.time };
  const forge = { gitlab, github }[type];
  const rest = new Rest({ forge: forge.name, address: forge.apiAddress(local.url), tokenEnv: "FORGE_TOKEN", clock });
  return { local, clock, api: forge.api(rest, REPOSITORY, required) };
}
