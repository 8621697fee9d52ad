import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { locate } from "@/lib/programs/locate";

/** Puts kubectl on the tests' PATH, and keeps its cache out of the user's home. */
export default async function setup() {
  const { kubectl } = await locate(["kubectl"], { report: console.log });
  const folder = await mkdtemp(join(tmpdir(), "offshoot-kubectl-"));
  // A folder of its own, so that putting it first on PATH hides no other program.
  await mkdir(join(folder, "bin"));
  await symlink(kubectl, join(folder, "bin", "kubectl"));
  process.env.PATH = join(folder, "bin") + delimiter + process.env.PATH;
  process.env.KUBECACHEDIR = join(folder, "cache");
  return () => rm(folder, { recursive: true, force: true });
}
