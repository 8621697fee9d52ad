import { z } from "zod";
import type { Cluster } from "@kubernetes/client-node";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import { runProgram } from "@/lib/programs/run";

/** Long enough for a person to sign in, in the browser that the plugin opens. */
const TIMEOUT_MS = 180_000;

/** A kubeconfig user's `exec`. */
export const ExecConfig = z.object({
  apiVersion: z.string().default("client.authentication.k8s.io/v1"),
  command: z.string().min(1),
  args: z.array(z.coerce.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.coerce.string() })).nullish(),
  installHint: z.string().nullish(),
  provideClusterInfo: z.boolean().nullish(),
});
export type ExecConfig = z.infer<typeof ExecConfig>;

const Status = z
  .object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.string().nullish(),
  })
  .refine((status) => status.token || (status.clientCertificateData && status.clientKeyData));

export interface PluginCredential {
  token?: string;
  cert?: string;
  key?: string;
  /** One without an expiry is kept until the cluster refuses it. */
  expiresAt: number;
}

function failure(message: string, fix: string): OffshootError {
  return new OffshootError({ class: "unavailable", code: "cluster-credentials", message, fix });
}

function execInfo({ apiVersion, provideClusterInfo }: ExecConfig, cluster: Cluster, authority?: Buffer): string {
  const about = {
    server: cluster.server,
    "tls-server-name": cluster.tlsServerName,
    "insecure-skip-tls-verify": cluster.skipTLSVerify,
    "certificate-authority-data": authority?.toString("base64"),
    "proxy-url": cluster.proxyUrl,
  };
  const spec = { interactive: false, cluster: provideClusterInfo ? about : undefined };
  return JSON.stringify({ apiVersion, kind: "ExecCredential", spec });
}

function readCredential(output: string): PluginCredential | undefined {
  try {
    const status = z.object({ status: Status }).parse(JSON.parse(output)).status;
    return {
      token: status.token ?? undefined,
      cert: status.clientCertificateData ?? undefined,
      key: status.clientKeyData ?? undefined,
      expiresAt: Date.parse(status.expirationTimestamp ?? "") || Infinity,
    };
  } catch {
    return undefined;
  }
}

/**
 * Runs a credential plugin as kubectl does. The client library's own way starts one for each request in flight, sets
 * no KUBERNETES_EXEC_INFO, and waits for ever.
 */
export async function askPlugin(exec: ExecConfig, cluster: Cluster, authority?: Buffer): Promise<PluginCredential> {
  const plugin = `The kubeconfig's credential plugin ${exec.command}`;
  const signIn = "Sign in to the cluster until `kubectl auth whoami` works with the same kubeconfig.";
  const env = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value]));
  const { code, stdout, stderr } = await runProgram(exec.command, exec.args ?? [], {
    env: { ...env, KUBERNETES_EXEC_INFO: execInfo(exec, cluster, authority) },
    timeoutMs: TIMEOUT_MS,
    // That is where it says which address to open and which code to type.
    onStderr: process.stderr.isTTY ? (chunk) => process.stderr.write(chunk) : undefined,
  }).catch((error: unknown) => {
    if (!isOffshootError(error)) throw error;
    const install = exec.installHint?.trim() || error.fix;
    throw failure(
      `${plugin} gave no credentials. ${error.message}`,
      error.code === "program-missing" ? install : signIn,
    );
  });
  const lastWords = stderr.trim().split("\n").slice(-3).join(" ").slice(-500);
  if (code !== 0) throw failure(`${plugin} ended with exit code ${code}${lastWords ? `: ${lastWords}` : "."}`, signIn);
  // What it printed is not quoted, since a credential may be in it.
  const credential = readCredential(stdout);
  if (!credential) throw failure(`${plugin} printed no ExecCredential with a token or a certificate.`, signIn);
  return credential;
}
