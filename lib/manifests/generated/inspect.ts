import { X509Certificate } from "node:crypto";
import { compare, getRounds } from "bcryptjs";

const certificatePem = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const privateKeyPem = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+-----END [A-Z ]*PRIVATE KEY-----/g;
const bcryptHash = /\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}/g;
/** "-----BEGIN " in base64, as a `caBundle` has it. */
const encodedPem = /LS0tLS1CRUdJTi[A-Za-z0-9+/]+=*/g;
/** Helm hashes with 10. Each round more doubles the time that a check takes. */
const MAX_ROUNDS = 12;

function decoded(text: string): string {
  return text.replace(encodedPem, (encoded) => Buffer.from(encoded, "base64").toString());
}

function parse(pem: string): X509Certificate | undefined {
  try {
    return new X509Certificate(pem.replace(/\\n\s*|\n\s+/g, "\n"));
  } catch {
    return undefined;
  }
}

/** The certificates and keys in a text, however they are indented or quoted. */
export function pemsIn(text: string): string[] {
  const blocks = [certificatePem, privateKeyPem].flatMap((pattern) => decoded(text).match(pattern) ?? []);
  return blocks.map((block) => block.replace(/\\n|\s/g, ""));
}

export function holdsKeyOrHash(text: string): boolean {
  return outline(text) !== decoded(text);
}

/** A certificate is renewed in the last tenth of its life. */
export function holdsExpiringCertificate(text: string, now: number): boolean {
  return (decoded(text).match(certificatePem) ?? []).some((pem) => {
    const { validFrom = "", validTo = "" } = parse(pem) ?? {};
    return Date.parse(validTo) - now < (Date.parse(validTo) - Date.parse(validFrom)) / 10;
  });
}

/** The text with each certificate, key and hash reduced to what it was made from, as far as that shows. */
function outline(text: string): string {
  return decoded(text)
    .replace(certificatePem, (pem) => {
      const { subject, subjectAltName, issuer } = parse(pem) ?? {};
      return JSON.stringify({ subject, subjectAltName, issuer });
    })
    .replace(privateKeyPem, "key")
    .replace(bcryptHash, "hash");
}

/**
 * Whether two texts with certificates or salted hashes were made from the same inputs. `passwordOf` gives what a hash in `fresh` was made from.
 */
export async function hasSameInputs(
  kept: string,
  fresh: string,
  passwordOf: (hash: string) => string | undefined,
): Promise<boolean> {
  if (outline(kept) !== outline(fresh)) return false;
  const passwords = (fresh.match(bcryptHash) ?? []).map(passwordOf);
  for (const [index, hash] of (kept.match(bcryptHash) ?? []).entries()) {
    const password = passwords[index];
    if (password !== undefined && getRounds(hash) <= MAX_ROUNDS && !(await compare(password, hash))) return false;
  }
  return true;
}
