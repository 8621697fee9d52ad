import type { Offshoot } from "@/lib/model/service";
import type { Invocation } from "./invocation";
import { serverAddress } from "./addresses";
import { usageError } from "./usage";

export interface GlobalOptions {
  config?: string;
  context?: string;
  kubeconfig?: string;
}

/** Each side is imported only when it is used: the Kubernetes client alone takes a tenth of a second to load. */
async function open(invocation: Invocation, { config, context, kubeconfig }: GlobalOptions): Promise<Offshoot> {
  const baseUrl = serverAddress();
  if (baseUrl === undefined) {
    const { connectDirectly } = await import("./direct");
    return connectDirectly({ config, context, kubeconfig }, invocation);
  }

  const token = process.env.OFFSHOOT_TOKEN?.trim();
  if (!/^https?:\/\/[^@\s]+$/i.test(baseUrl) || !URL.canParse(baseUrl))
    throw usageError(
      "OFFSHOOT_SERVER is not a server's address.",
      "Write it as https://offshoot.example.com, with no user or password. Unset it to work straight on the cluster.",
    );
  if (!token || /[^ -~]/.test(token))
    throw usageError(
      `OFFSHOOT_SERVER is set, but OFFSHOOT_TOKEN ${token ? "holds characters that no token has" : "is not"}.`,
      "Set it to an API token from the dashboard's Settings, or to the server's OFFSHOOT_ADMIN_TOKEN.",
    );
  if (context !== undefined || kubeconfig !== undefined)
    throw usageError(
      "A cluster was named, but OFFSHOOT_SERVER is set and the server uses its own.",
      "Leave out --context and --kubeconfig, or unset OFFSHOOT_SERVER.",
    );
  if (config !== undefined)
    invocation.terminal.note("--config is not used: the server has its own projects.", (line) => [line]);
  const { httpOffshoot } = await import("@/lib/client/http");
  return httpOffshoot({ baseUrl, token, signal: invocation.signal });
}

export async function connectOffshoot(invocation: Invocation, options: GlobalOptions): Promise<Offshoot> {
  return (invocation.offshoot = await open(invocation, options));
}
