import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer, request as forward, type IncomingMessage } from "node:http";
import { connect, createServer as createTcpServer, type AddressInfo, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { onTestFinished } from "vitest";

/** A certificate that is its own authority, for these names. */
export function certificateFor(...hosts: string[]) {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "-"];
  const names = hosts.map((host) => `${/^[\d.]+$/.test(host) ? "IP" : "DNS"}:${host}`);
  const subject = ["-subj", `/CN=${hosts[0]}`, "-addext", `subjectAltName=${names.join(",")}`];
  const pem = execFileSync("openssl", ["req", "-x509", ...key, ...subject], { stdio: "pipe" }).toString();
  const start = pem.indexOf("-----BEGIN CERTIFICATE");
  return { key: pem.slice(0, start), cert: pem.slice(start) };
}

/** Listens on loopback until the test ends, and gives the port. */
export async function listenForTest(server: Server) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

function tunnel(client: Duplex, port: number, greeting: string | Buffer) {
  const upstream = connect(port, "127.0.0.1", () => {
    client.write(greeting);
    client.pipe(upstream).pipe(client);
  });
  upstream.on("error", () => client.destroy());
  client.on("close", () => upstream.destroy());
}

/**
 * A company's proxy, for one test. It takes every host to be loopback, so a name under `.test` is reached only through
 * it. `asked` has each tunnel and request, such as `CONNECT forge.test:443`.
 */
export async function startForwardProxy(login?: string) {
  const asked: string[] = [];
  const admits = ({ method, url, headers }: IncomingMessage) => {
    asked.push(`${method} ${url}`);
    return !login || headers["proxy-authorization"] === `Basic ${btoa(login)}`;
  };
  const server = createServer((request, response) => {
    if (!admits(request)) return void response.writeHead(407).end();
    const { port, pathname, search } = new URL(request.url!);
    const { method, headers } = request;
    const sent = forward(
      { host: "127.0.0.1", port, path: pathname + search, method, headers, agent: false },
      (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(sent.on("error", () => response.destroy()));
  }).on("connect", (request, client) => {
    if (admits(request)) tunnel(client, Number(request.url!.split(":").at(-1)), "HTTP/1.1 200 OK\r\n\r\n");
    else client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
  });
  return { host: `127.0.0.1:${await listenForTest(server)}`, asked };
}

/** The same for SOCKS5. It takes only names, and `asked` has them. */
export async function startSocksProxy() {
  const asked: string[] = [];
  const server = createTcpServer((client) =>
    client.once("data", () => {
      client.write(Buffer.of(5, 0));
      client.once("data", (request) => {
        if (request[3] !== 3) return void client.destroy();
        asked.push(request.subarray(5, -2).toString());
        tunnel(client, request.readUInt16BE(request.length - 2), Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      });
    }),
  );
  return { host: `127.0.0.1:${await listenForTest(server)}`, asked };
}

/** These proxy variables, and none of the machine's own. */
export function proxyVariables(variables: Record<string, string>) {
  const names = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
  return { ...Object.fromEntries(names.map((name) => [name, ""])), ...variables };
}
