import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request as forward, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { spawnServer } from "../server";
import { client, startProvider, type Account, type Quirks } from "./local-provider";

function selfSigned() {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "-"];
  const pem = execFileSync("openssl", ["req", "-x509", ...key, "-subj", "/CN=localhost"], { stdio: "pipe" });
  return { key: pem, cert: pem };
}

/** Like nginx with no settings, it puts the server's own address in `Host`, and says nothing of the public one. */
async function startReverseProxy(tls: boolean) {
  const upstream = { port: 0 };
  const pass: RequestListener = (request, response) => {
    const { method, url: path } = request;
    const headers = { ...request.headers, host: `offshoot.internal:${upstream.port}` };
    const sent = forward({ host: "127.0.0.1", port: upstream.port, method, path, headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(sent.on("error", () => response.destroy()));
    response.on("close", () => sent.destroy());
  };
  const server = tls ? createTlsServer(selfSigned(), pass) : createServer(pass);
  // Only the client ends an idle connection. On a busy machine, a request could otherwise meet one that is closing.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `${tls ? "https" : "http"}://localhost:${(server.address() as AddressInfo).port}`;
  return { upstream, origin, close: () => server.close().closeAllConnections() };
}

/** Follows redirects and keeps cookies, as a browser does. */
function visitor() {
  const jar = new Map<string, string>();
  const cookie = () => [...jar].map(([name, value]) => `${name}=${value}`).join("; ");
  async function go(url: string, form?: Record<string, string>): Promise<Response> {
    const body = form && new URLSearchParams(form);
    // A name under .test is loopback, as it is to the tests' proxy.
    const response = await fetch(url.replace(/^http:\/\/\w+\.test:/, "http://127.0.0.1:"), {
      method: body && "POST",
      body,
      headers: { cookie: cookie() },
      redirect: "manual",
    });
    for (const [, name, value] of response.headers.getSetCookie().map((set) => /^([^=]+)=([^;]*)/.exec(set)!)) {
      if (value) jar.set(name!, value);
      else jar.delete(name!);
    }
    const next = response.headers.get("location");
    // Where it leads afterwards is all that matters, so the dashboard is not rendered.
    if (!next || (/\/api\/auth\/callback/.test(url) && !next.includes("/api/auth/"))) return response;
    return go(new URL(next, url).href);
  }
  return { go, cookie };
}

interface TeamOptions {
  type?: "oidc" | "gitlab" | "github";
  accounts: Record<string, Account>;
  /** offshoot.yaml, given the provider's address. Its `signIn` is added to the provider's. */
  settings: (provider: string) => Record<string, object>;
  quirks?: Quirks;
  tls?: boolean;
  env?: Record<string, string>;
  /** What to run in place of `node dist/cli.js`. */
  command?: string[];
}

/** The built server behind a reverse proxy, with an identity provider. */
export async function startTeam({ type = "oidc", accounts, settings, quirks, tls = false, env, command }: TeamOptions) {
  const proxy = await startReverseProxy(tls);
  const { origin } = proxy;
  const provider = await startProvider(type, origin, accounts, quirks);
  const folder = mkdtempSync(join(tmpdir(), "offshoot-team-"));
  const config = join(folder, "offshoot.yaml");
  const configure = (next: Record<string, object>) =>
    writeFileSync(config, JSON.stringify({ ...next, signIn: { ...provider.signIn, ...next.signIn } }));
  configure(settings(provider.url));

  const variables = { OFFSHOOT_URL: origin, CLIENT_SECRET: client.secret, OFFSHOOT_LOG_LEVEL: "info", ...env };
  const server = spawnServer({ config, env: variables, command });
  proxy.upstream.port = await new Promise<number>((resolve, reject) => {
    server.child.stderr?.on("data", () => {
      const port = /"port":(\d+).*The server started/.exec(server.output.stderr)?.[1];
      if (port) resolve(Number(port));
    });
    void server.exited.then((code) => reject(new Error(`The server ended with ${code}:\n${server.output.stderr}`)));
  });
  /** Past the proxy, as from inside the cluster. */
  const inner = `http://127.0.0.1:${proxy.upstream.port}`;

  function caller(headers: Record<string, string>) {
    const send = (method: string, path: string, body?: unknown) =>
      fetch(`${tls ? inner : origin}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    async function ask(method: string, path: string, body?: unknown) {
      const response = await send(method, path, body);
      const text = await response.text();
      return { status: response.status, body: text ? JSON.parse(text) : undefined };
    }
    /** The body of an answer that has to be a success. */
    async function json(method: string, path: string, body?: unknown) {
      const answer = await ask(method, path, body);
      if (answer.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(answer.body)}`);
      return answer.body;
    }
    return { headers, send, ask, json };
  }
  const withToken = (token: string) => caller({ authorization: `Bearer ${token}` });

  async function signIn(account: string, callbackUrl = "/") {
    const { go, cookie } = visitor();
    const { csrfToken } = await (await go(`${origin}/api/auth/csrf`)).json();
    const form = await go(`${origin}/api/auth/signin/${type}`, { csrfToken, callbackUrl });
    const landing = await go(form.url, { account });
    const signOut = () => go(`${origin}/api/auth/signout`, { csrfToken, json: "true" });
    return { ...caller({ cookie: cookie() }), landing, signOut };
  }

  return {
    origin,
    inner,
    provider,
    config,
    configure,
    signIn,
    withToken,
    server,
    admin: withToken(server.token),
    async stop() {
      server.child.kill();
      await server.exited;
      proxy.close();
      provider.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type Team = Awaited<ReturnType<typeof startTeam>>;
export type Caller = Team["admin"];
