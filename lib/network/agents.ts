import http from "node:http";
import https from "node:https";
import { Agent, type AgentConnectOpts } from "agent-base";
import { HttpsProxyAgent } from "hpagent";
import { HttpProxyAgent } from "http-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { proxyFor } from "./proxy";

/** How long an HTTP proxy may take to open a tunnel. */
const TUNNEL_MS = 10_000;

/** An agent of `node:http` or `node:https` for one server. TLS settings go with each request. */
export function agentFor(server: URL, proxy: URL | undefined, options: http.AgentOptions = {}): http.Agent {
  const secure = server.protocol === "https:";
  if (!proxy) return secure ? new https.Agent(options) : new http.Agent(options);
  // As in kubectl, the proxy resolves the name, which is often known only behind it. The library calls that socks5h.
  if (proxy.protocol.startsWith("socks")) return new SocksProxyAgent(proxy.href.replace(/^\w+/, "socks5h"), options);
  return secure ? new HttpsProxyAgent({ ...options, proxy, timeout: TUNNEL_MS }) : new HttpProxyAgent(proxy, options);
}

/** Follows the proxy variables for each request, for a library that takes one agent and calls several servers. */
export class EnvironmentAgent extends Agent {
  connect(request: http.ClientRequest, { secureEndpoint }: AgentConnectOpts): http.Agent {
    const server = new URL(`${secureEndpoint ? "https" : "http"}://${String(request.getHeader("host"))}`);
    return agentFor(server, proxyFor(server));
  }
}
