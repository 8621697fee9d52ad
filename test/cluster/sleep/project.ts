import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { run } from "@/lib/operations/begin";
import { connect } from "@/lib/kube/cluster";
import type { DeployRequest } from "@/lib/model/request";
import type { Actor } from "@/lib/model/service";
import { Projects } from "@/lib/config/projects";
import { Store } from "@/lib/store/store";
import { testContext } from "@/test/support/environment";
import { kubectl, uniqueName } from "@/test/support/kubectl";

/** A project with these settings, a control namespace of its own, and a clock that the test moves. */
export async function project({ onTestFinished }: TestContext, settings: object, objects: object[]) {
  const folder = mkdtempSync(join(tmpdir(), "offshoot-project-"));
  const [name, control] = [uniqueName("p"), uniqueName("control")];
  const config = join(folder, "offshoot.yaml");
  writeFileSync(config, JSON.stringify({ projects: { [name]: { source: { directory: "." }, ...settings } } }));
  // It stands still, so it starts ahead: a pod is ready only once it has stayed up for a moment.
  const clock = { time: Date.now() + 36e5, now: () => clock.time };
  const cluster = connect();
  const context = testContext({
    cluster,
    store: new Store(cluster, control),
    projects: await Projects.load(config),
    clock,
  });
  onTestFinished(async () => {
    rmSync(folder, { recursive: true });
    await kubectl(["delete", "namespace", "-l", `offshoot.dev/control=${control}`, "--wait=false"]);
    await kubectl(["delete", "namespace", control, "--ignore-not-found", "--wait=false"]);
  });

  const request = (branch: string, source = objects): DeployRequest => ({
    project: name,
    branch,
    files: [{ path: "app.yaml", text: source.map((item) => JSON.stringify(item)).join("\n---\n") }],
  });
  const deploy = (branch: string, actor: Actor = context.actor) =>
    run({ ...context, actor }, { type: "deploy", request: request(branch) }, "ready");
  return { context, clock, request, deploy };
}
