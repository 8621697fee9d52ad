import { once } from "node:events";
import { createServer, type AddressInfo, type Server, type Socket } from "node:net";
import type { Channels } from "@/lib/model/channels";
import { invalid, messageOf, toOffshootError } from "@/lib/model/error";
import { delay } from "@/lib/model/waiting";
import { Multiplexer } from "@/lib/network/multiplexer";

const RECONNECT_MS = 1000;
const RECONNECTS = 120;

async function listenOn(host: string, port: number, accept: (socket: Socket) => void): Promise<Server> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, accept).listen(port, host);
  await once(server, "listening");
  return server;
}

/** Listens on both loopback addresses, since `localhost` may be either. Gives the port, which for 0 is a free one. */
export async function listenLocally(port: number, accept: (socket: Socket) => void): Promise<number> {
  const server = await listenOn("127.0.0.1", port, accept).catch((error: NodeJS.ErrnoException) => {
    const reasons: Record<string, string> = { EADDRINUSE: "it is in use", EACCES: "only root may use it" };
    const message = `Port ${port} of this machine cannot be opened: ${reasons[error.code ?? ""] ?? messageOf(error)}.`;
    throw invalid("local-port", message, "Put another before the colon, as in 18080:80, or none for a free one.");
  });
  const taken = (server.address() as AddressInfo).port;
  await listenOn("::1", taken, accept).catch(() => undefined);
  return taken;
}

/** Carries local connections over a port-forward session, and opens another when the server or the network was away. */
export class Forwarding {
  private connections: Multiplexer | undefined;

  constructor(
    private readonly open: () => Promise<Channels>,
    private readonly note: (text: string) => void,
    private readonly signal: AbortSignal,
  ) {}

  accept(socket: Socket, port: string): void {
    socket.on("error", () => undefined);
    const remote = this.connections?.open(port);
    if (!remote) return void socket.resetAndDestroy();
    socket.pipe(remote).pipe(socket);
    socket.once("close", (failed) => failed && remote.destroy());
    remote.on("error", (error) => this.note(error.message));
    // An answer that is cut off must not look whole.
    remote.once("close", () => remote.readableEnded || socket.destroyed || socket.resetAndDestroy());
  }

  /** Ends only with the signal, or by throwing why the session is over. */
  async run(first: Channels): Promise<void> {
    for (let channels: Channels | undefined = first; channels; channels = await this.reopen()) {
      const connections = (this.connections = new Multiplexer(channels.send));
      try {
        for await (const frame of channels.frames) connections.receive(frame);
      } catch (error) {
        if (!this.signal.aborted && toOffshootError(error).class !== "unavailable") throw error;
      } finally {
        this.connections = undefined;
        connections.close();
        channels.close();
      }
    }
  }

  private async reopen(): Promise<Channels | undefined> {
    if (!this.signal.aborted) this.note("The connection to the server was lost. Connecting again.");
    for (let attempt = 1; !this.signal.aborted; attempt++) {
      await delay(RECONNECT_MS, this.signal);
      try {
        const channels = await this.open();
        this.note("Connected again.");
        return channels;
      } catch (error) {
        const { class: kind, code } = toOffshootError(error);
        const mayPass = kind === "unavailable" || code === "no-running-pod";
        if (!this.signal.aborted && (!mayPass || attempt >= RECONNECTS)) throw error;
      }
    }
    return undefined;
  }
}
