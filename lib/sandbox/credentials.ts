import { createPrivateKey, generateKeyPairSync, X509Certificate, KeyObject, webcrypto } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { writePrivately } from "./data-folder";

const DAY_MS = 864e5;
const RENEW_MS = 30 * DAY_MS;

/** A self-signed certificate for both ends of a connection on loopback. Only who has its key is trusted. */
export async function loopbackCertificate(): Promise<KeyPair> {
  // Loaded late, since only the sandbox needs it.
  const x509 = await import("@peculiar/x509");
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=offshoot-sandbox-etcd",
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 3650 * DAY_MS),
    signingAlgorithm: algorithm,
    keys: keys as CryptoKeyPair,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature | x509.KeyUsageFlags.keyCertSign, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
      new x509.SubjectAlternativeNameExtension([{ type: "ip", value: "127.0.0.1" }]),
    ],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString();
  return { cert: certificate.toString("pem"), key };
}

export interface KeyPair {
  cert: string;
  key: string;
}

export class SandboxCredentials {
  /** The API server makes its own certificate here, good for a year. */
  readonly certificates: string;
  readonly certificate: string;
  readonly signingKey: string;
  readonly tokens: string;
  /** The files of the one certificate that etcd serves with and accepts. It is made anew at each start. */
  readonly etcd: KeyPair;
  private readonly folder: string;

  constructor(
    directory: string,
    readonly token: string,
  ) {
    this.folder = join(directory, "credentials");
    this.certificates = join(this.folder, "serving");
    this.certificate = join(this.certificates, "apiserver.crt");
    this.signingKey = join(this.folder, "service-accounts.key");
    this.tokens = join(this.folder, "tokens.csv");
    this.etcd = { cert: join(this.folder, "etcd.crt"), key: join(this.folder, "etcd.key") };
  }

  async prepare(): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writePrivately(this.tokens, `${this.token},admin,admin,system:masters\n`);
    const { cert, key } = await loopbackCertificate();
    await Promise.all([writePrivately(this.etcd.cert, cert), writePrivately(this.etcd.key, key)]);
    if (!existsSync(this.signingKey)) {
      const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
      await writePrivately(this.signingKey, privateKey.export({ type: "sec1", format: "pem" }).toString());
    }
    if (!(await this.serving())) await rm(this.certificates, { recursive: true, force: true });
  }

  /** The API server's certificate, if it is whole and far from its end. */
  async serving(): Promise<KeyPair | undefined> {
    try {
      const cert = await readFile(this.certificate, "utf8");
      const key = await readFile(join(this.certificates, "apiserver.key"), "utf8");
      const parsed = new X509Certificate(cert);
      const lasts = Date.parse(parsed.validTo) - Date.now() > RENEW_MS;
      return lasts && parsed.checkPrivateKey(createPrivateKey(key)) ? { cert, key } : undefined;
    } catch {
      return undefined;
    }
  }

  kubeconfig(port: number, { cert }: KeyPair): string {
    return `apiVersion: v1
kind: Config
current-context: offshoot-sandbox
contexts:
  - name: offshoot-sandbox
    context: { cluster: offshoot-sandbox, user: offshoot-sandbox }
clusters:
  - name: offshoot-sandbox
    cluster:
      server: https://127.0.0.1:${port}
      certificate-authority-data: ${Buffer.from(cert).toString("base64")}
users:
  - name: offshoot-sandbox
    user: { token: "${this.token}" }
`;
  }
}
