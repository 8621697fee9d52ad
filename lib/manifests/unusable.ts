import { Unrenderable } from "./boundary";
import type { UnlocatedProblem } from "./manifest";

const POINTER_START = "version https://git-lfs.github.com/spec/v1";
/** The limit that Git LFS sets for a pointer. */
const POINTER_BYTES = 1024;

export const lfsPointer: UnlocatedProblem = {
  code: "lfs-pointer",
  message: "This file is a Git LFS pointer, and Offshoot does not fetch what it points at.",
  fix: "Commit the file itself: `git lfs untrack` its pattern, then `git add --renormalize` it. Or run `git lfs pull`, and deploy that working tree with -f.",
};

export const gitCrypt: UnlocatedProblem = {
  code: "git-crypt-encrypted",
  message: "This file is encrypted with git-crypt, and Offshoot does not decrypt it.",
  fix: "Run `git-crypt unlock` in the pipeline, and deploy that working tree with -f. Or give its values with --secret.",
};

export function isGitCrypt(text: string): boolean {
  return text.startsWith("\0GITCRYPT\0");
}

const otherEncoding: UnlocatedProblem = {
  code: "unsupported-encoding",
  message: "This file is UTF-32, UTF-16 with no byte order mark, or not text at all, so it cannot be read.",
  fix: "Save it as UTF-8.",
};

export function isPointer(content: string | Buffer): boolean {
  const text = content.length <= POINTER_BYTES ? content.toString() : "";
  return text.startsWith(POINTER_START) && holdsPointer(text);
}

/** Whether a pointer was put into a text, whole or line by line. */
export function holdsPointer(text: string): boolean {
  return text === POINTER_START || (text.includes(POINTER_START) && /oid sha256:[0-9a-f]{64}/.test(text));
}

/** Why a decoded file is not the text that its author wrote. */
export function whyUnusable(text: string): UnlocatedProblem | undefined {
  if (isPointer(text)) return lfsPointer;
  if (isGitCrypt(text)) return gitCrypt;
  // Both encodings put zero bytes into each ASCII character, and YAML and JSON have one near the start.
  return text.slice(0, 16).includes("\0") ? otherEncoding : undefined;
}

export function requireUsable(text: string, file: string): string {
  const complaint = whyUnusable(text);
  if (complaint) throw new Unrenderable(complaint, file);
  return text;
}
