import { hash } from "node:crypto";
import type { RequestOptions } from "node:https";
import { createSecureContext } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import type { KubeConfig } from "@kubernetes/client-node";
import { isOffshootError, messageOf, OffshootError } from "@/lib/model/error";
import { parseProxy, proxyFor } from "@/lib/network/proxy";
import { askPlugin, ExecConfig, type PluginCredential } from "./exec-plugin";
import { loadKubeconfig, type KubeconfigChoice, type KubeconfigUser } from "./kubeconfig";
import { OidcTokens } from "./oidc";

/** How long the kubeconfig and the files that it names go unread. */
const FRESH_MS = 10_000;
/** Credentials that are refused although they are new are not fetched again for each request. */
const AFTER_RENEWAL_MS = 1000;
/** A request must still get there in time. */
const EXPIRY_MARGIN_MS = 2000;

export type RequestCredentials = Omit<RequestOptions, "headers"> & { headers?: Record<string, string | string[]> };

function cannotLoad(error: unknown): OffshootError {
  if (isOffshootError(error)) return error;
  return new OffshootError({
    class: "unavailable",
    code: "cluster-credentials",
    message: `The kubeconfig's credentials cannot be loaded: ${messageOf(error)}`,
    fix: "Check that `kubectl auth whoami` works with the same kubeconfig.",
  });
}

/** The credentials for one cluster. Tokens and certificates are read again as they rotate. */
export class ClusterCredentials {
  readonly context: string;
  readonly server: string;
  /** The kubeconfig's `proxy-url` wins over the variables, NO_PROXY included. */
  readonly proxy: URL | undefined;
  /** Equal ones lead to one cluster. The address alone does not say so: a proxy may choose by TLS name or by user. */
  readonly fingerprint: string;
  private readonly kubeconfig: string;
  private config: KubeConfig;
  private held: { authentication: RequestCredentials; until: number } | undefined;
  private loading: Promise<RequestCredentials> | undefined;
  private plugin: { exec: ExecConfig; credential: PluginCredential } | undefined;
  private readonly oidc = new OidcTokens();
  private renewedAt = -Infinity;
  private isFirst = true;

  constructor(choice: KubeconfigChoice) {
    this.kubeconfig = choice.kubeconfig ?? process.env.KUBECONFIG ?? "";
    this.config = loadKubeconfig(choice);
    this.context = this.config.currentContext;
    this.server = (this.config.getCurrentCluster()?.server ?? "").replace(/\/+$/, "");
    const written = this.config.getCurrentCluster()?.proxyUrl;
    this.proxy = written ? parseProxy(written, "The kubeconfig's proxy-url") : proxyFor(new URL(this.server));
    const cluster = { ...this.config.getCurrentCluster(), name: "", server: this.server };
    const user = { ...this.config.getCurrentUser(), name: "", file: "" };
    this.fingerprint = hash("sha256", JSON.stringify([cluster, user]));
  }

  /** The credentials in memory, if they can be used without renewing them. */
  cached(): RequestCredentials | undefined {
    return this.held && Date.now() < this.held.until ? this.held.authentication : undefined;
  }

  async current(): Promise<RequestCredentials> {
    return (
      this.cached() ??
      (this.loading ??= this.load()
        .catch((error: unknown) => this.bridge(error))
        .finally(() => (this.loading = undefined)))
    );
  }

  /** Files that are half way through a rotation do not stop requests while the old credentials still work. */
  private bridge(error: unknown): RequestCredentials {
    if (!this.held || isOffshootError(error)) throw cannotLoad(error);
    this.held.until = Date.now() + AFTER_RENEWAL_MS;
    return this.held.authentication;
  }

  /** After a 401: other credentials to try, if there are any by now. */
  async renewed(refused: RequestCredentials): Promise<RequestCredentials | undefined> {
    if (this.held?.authentication === refused && performance.now() - this.renewedAt > AFTER_RENEWAL_MS) {
      this.renewedAt = performance.now();
      this.held = this.plugin = undefined;
    }
    const fresh = await this.current();
    const proof = ({ headers, cert, auth }: RequestCredentials): unknown => [headers, cert, auth];
    return isDeepStrictEqual(proof(fresh), proof(refused)) ? undefined : fresh;
  }

  /** A process stays with the cluster that it started on, whatever becomes of the context. */
  private reread(): void {
    try {
      const config = loadKubeconfig({ kubeconfig: this.kubeconfig, context: this.context });
      const [next, first] = [config.getCurrentCluster(), this.config.getCurrentCluster()];
      if (next?.server === first?.server && next?.tlsServerName === first?.tlsServerName) this.config = config;
    } catch {
      // The file is being rewritten, or was a temporary one. What it last said may still be good.
    }
  }

  private async load(): Promise<RequestCredentials> {
    if (!this.isFirst) this.reread();
    this.isFirst = false;
    const { config } = this;
    const cluster = config.getCurrentCluster();
    const user: KubeconfigUser | null = config.getCurrentUser();
    const authentication: RequestCredentials = {};
    // The library is not shown the plugin or the oidc auth-provider, or it would run them too.
    const exec = user?.exec ? ExecConfig.parse(user.exec) : undefined;
    const isOidc = user?.authProvider?.name === "oidc";
    const authProvider: unknown = isOidc ? undefined : user?.authProvider;
    // It also refuses a plain address, such as `kubectl proxy`'s, unless told that there is no certificate to check.
    const skipTLSVerify = cluster?.skipTLSVerify || this.server.startsWith("http:");
    const plain = Object.create(config, {
      getCurrentUser: { value: () => ({ ...user, exec: undefined, authProvider }) },
      getCurrentCluster: { value: () => ({ ...cluster, skipTLSVerify, proxyUrl: undefined }) },
    });
    await config.applyToHTTPSOptions.call(plain, authentication);
    const headers = (authentication.headers ??= {});
    Object.assign(headers, user?.impersonation);
    let until = Date.now() + FRESH_MS;
    if (isOidc && !user.token) {
      const { token, until: usable } = await this.oidc.current(user);
      headers.Authorization = `Bearer ${token}`;
      until = Math.min(until, usable);
    }
    if (exec && cluster && !user?.token) {
      const usable = this.plugin && Date.now() < this.plugin.credential.expiresAt - EXPIRY_MARGIN_MS;
      if (!this.plugin || !usable || !isDeepStrictEqual(this.plugin.exec, exec)) {
        const authority = Buffer.isBuffer(authentication.ca) ? authentication.ca : undefined;
        this.plugin = { exec, credential: await askPlugin(exec, cluster, authority) };
      }
      const { token, cert, key, expiresAt } = this.plugin.credential;
      if (token) headers.Authorization = `Bearer ${token}`;
      if (cert) Object.assign(authentication, { cert, key });
      until = Math.min(until, expiresAt - EXPIRY_MARGIN_MS);
    }
    // Throws if the key is not the certificate's.
    if (authentication.cert) createSecureContext({ cert: authentication.cert, key: authentication.key });
    // A token's file usually ends with a line break.
    if (typeof headers.Authorization === "string") headers.Authorization = headers.Authorization.trim();
    this.held = { authentication, until };
    return authentication;
  }
}
