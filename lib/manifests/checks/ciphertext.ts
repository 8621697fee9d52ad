import { isCustom } from "@/lib/kube/kinds";
import { labelOf, type KubeObject } from "@/lib/kube/object";
import { formatPath } from "@/lib/kube/path";
import { findTexts } from "@/lib/kube/texts";
import type { ValuesSource } from "@/lib/manifests/helm/sources";
import { problemAt, type UnlocatedProblem, type Manifest } from "@/lib/manifests/manifest";
import { gitCrypt, holdsPointer, isGitCrypt, lfsPointer } from "@/lib/manifests/unusable";
import type { Variables } from "@/lib/manifests/variables";
import { lineAt } from "@/lib/manifests/yaml/documents";
import { problem, type Findings, type Problem } from "@/lib/model/problem";

/** One value as SOPS encrypts it. Helm's --set needs its commas escaped. */
const ciphertext = /ENC\[AES256_GCM\\?,data:([\w+/=]*)\\?,iv:[\w+/=]+\\?,tag:[\w+/=]+\\?,type:(?!comment)\w+\]/g;

/** How the base64 of such a value, or of a Git LFS pointer, starts. */
const encodedStart = /^(RU5DW0FFUzI1Nl9HQ00s|dmVyc2lvbiBodHRwczovL2dpdC1sZnMu)/;

export function holdsCiphertext(text: string): boolean {
  return text.search(ciphertext) >= 0;
}

export function encrypted(subject: string): UnlocatedProblem {
  return {
    code: "sops-encrypted",
    message: `${subject} is encrypted with SOPS, and Offshoot does not decrypt it.`,
    fix: "Decrypt it in the pipeline with `sops decrypt`, and deploy the result with -f. Or write ${NAME} in its place, and give the plain value with --secret NAME or as a project's secret parameter.",
  };
}

/** An operator decrypts these in the cluster. */
function isForSopsOperator(object: KubeObject): boolean {
  return isCustom(object) && /sops/i.test(`${object.apiVersion} ${object.kind}`);
}

function blockerOf(manifest: Manifest): Problem | undefined {
  const { object } = manifest;
  const plain = (text: string): string => (encodedStart.test(text) ? Buffer.from(text, "base64").toString() : text);
  const [secret] = isForSopsOperator(object) ? [] : findTexts(object, (text) => holdsCiphertext(plain(text)));
  if (secret && holdsCiphertext(labelOf(object)))
    return problem({ ...encrypted("This object"), file: manifest.file, line: manifest.lineOf([]) });
  if (secret) return problemAt(manifest, secret.path, encrypted(`${formatPath(secret.path)} in ${labelOf(object)}`));
  const [file] = findTexts(object, (text) => isGitCrypt(text) || holdsPointer(plain(text)));
  if (!file) return undefined;
  const [complaint, what] = isGitCrypt(file.text)
    ? [gitCrypt, "git-crypt's ciphertext"]
    : [lfsPointer, "a Git LFS pointer"];
  const message = `${formatPath(file.path)} in ${labelOf(object)} holds ${what} in place of a file's contents.`;
  return problemAt(manifest, file.path, { ...complaint, message });
}

/** Takes out, with a blocker, each object that has ciphertext or a Git LFS pointer where a value should be. */
export function withoutCiphertext<T extends Manifest>(manifests: readonly T[], findings: Findings): T[] {
  return manifests.filter((manifest) => {
    const blocker = blockerOf(manifest);
    if (blocker) findings.blockers.push(blocker);
    return !blocker;
  });
}

/** A template may hash or test a value, so ciphertext that goes into a chart does not always show in its output. */
export function encryptedInputs(
  sources: readonly ValuesSource[],
  variables: Variables,
  manifests: readonly Manifest[],
): Problem[] {
  const forOperator = JSON.stringify(manifests.map(({ object }) => object).filter(isForSopsOperator));
  const firstIn = (text: string): number | undefined =>
    [...text.matchAll(ciphertext)].find(([, data]) => !forOperator.includes(`data:${data},`))?.index;
  const inValues = sources.flatMap(({ path, text, isFile }) => {
    const at = firstIn(text);
    if (at === undefined) return [];
    return isFile
      ? problem({ ...encrypted("A value in this file"), file: path, line: lineAt(text, at) })
      : problem(encrypted(`A value in ${path}`));
  });
  const inVariables = Object.entries(variables)
    .filter(([, value]) => firstIn(value) !== undefined)
    .map(([name]) => problem({ ...encrypted(`The value of ${name}`), field: name }));
  return [...inValues, ...inVariables];
}
