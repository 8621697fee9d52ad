import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { locate } from "@/lib/programs/locate";
import { startSandbox } from "@/lib/sandbox/sandbox";

/** Gives the cluster tests kubectl and a KUBECONFIG: a new sandbox's, unless OFFSHOOT_TEST_KUBECONFIG names one. */
export default async function setup() {
  const report = console.log;
  const { kubectl } = await locate(["kubectl"], { report });
  const folder = await mkdtemp(join(tmpdir(), "offshoot-tests-"));
  // A folder of its own, so that putting it first on PATH hides no other program.
  await mkdir(join(folder, "bin"));
  await symlink(kubectl, join(folder, "bin", "kubectl"));
  process.env.PATH = join(folder, "bin") + delimiter + process.env.PATH;
  process.env.KUBECACHEDIR = join(folder, "kubectl-cache");

  const given = process.env.OFFSHOOT_TEST_KUBECONFIG;
  const sandbox = given ? undefined : await startSandbox({ directory: join(folder, "data"), report, throwaway: true });
  void sandbox?.failed.then((error) => console.error(error.message));
  process.env.KUBECONFIG = sandbox?.kubeconfig ?? given;

  return async () => {
    await sandbox?.stop();
    await rm(folder, { recursive: true, force: true });
  };
}
