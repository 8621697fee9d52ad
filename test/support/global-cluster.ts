import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSandbox } from "@/lib/sandbox/sandbox";

/** Gives the cluster tests a KUBECONFIG: a new sandbox's, unless OFFSHOOT_TEST_KUBECONFIG names one. */
export default async function setup() {
  const directory = await mkdtemp(join(tmpdir(), "offshoot-tests-"));
  const given = process.env.OFFSHOOT_TEST_KUBECONFIG;
  const sandbox = given ? undefined : await startSandbox({ directory, report: console.log, throwaway: true });
  void sandbox?.failed.then((error) => console.error(error.message));
  process.env.KUBECONFIG = sandbox?.kubeconfig ?? given;

  return async () => {
    await sandbox?.stop();
    await rm(directory, { recursive: true, force: true });
  };
}
