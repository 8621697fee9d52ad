import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { z } from "zod";
import { invalid, messageOf } from "@/lib/model/error";

const SavedLogin = z.object({
  server: z.string(),
  id: z.string(),
  person: z.string(),
  expiresAt: z.string(),
  token: z.string(),
});
export type SavedLogin = z.infer<typeof SavedLogin>;

/** `current` is the server that commands go to. A login for another counts when OFFSHOOT_SERVER names that. */
const LoginFile = z.object({ current: z.string().optional(), logins: z.array(SavedLogin) });
type LoginFile = z.infer<typeof LoginFile>;

function loginFilePath(): string {
  const { XDG_CONFIG_HOME: folder = "" } = process.env;
  return join(isAbsolute(folder) ? folder : join(homedir(), ".config"), "offshoot", "logins.json");
}

/** One that is damaged is an error, since going on without it would act on the kubeconfig's cluster. */
export function readLoginFile(): LoginFile {
  const path = loginFilePath();
  try {
    return LoginFile.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return { logins: [] };
    // A parser's message would quote the tokens.
    throw invalid(
      "bad-login-file",
      `${path} ${code ? `cannot be read (${code})` : "is damaged"}.`,
      "Delete it, and run `offshoot login` again.",
    );
  }
}

/** The file is new each time, so it is never readable by others, whatever was there before. */
export function writeLoginFile(content: LoginFile): void {
  const path = loginFilePath();
  const draft = `${path}.${randomBytes(4).toString("hex")}`;
  try {
    if (content.logins.length === 0) return rmSync(path, { force: true });
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${JSON.stringify(content, null, 2)}\n`, { mode: 0o600, flag: "wx" });
    renameSync(draft, path);
  } catch (error) {
    const fix = "Set XDG_CONFIG_HOME to a folder that you may write to.";
    throw invalid("bad-login-file", `${path} cannot be written: ${messageOf(error)}.`, fix);
  }
}
