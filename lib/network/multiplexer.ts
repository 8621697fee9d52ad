import { Duplex } from "node:stream";
import type { Frame } from "@/lib/model/channels";
import { messageOf } from "@/lib/model/error";

/** The channels of a port-forward. Each frame's data starts with its connection's number, in four bytes. */
const [OPEN, DATA, ACK, END, RESET] = [10, 11, 12, 13, 14];
/** How much of one connection may be unacknowledged, so that a slow one holds up no other. */
const WINDOW_BYTES = 256 * 1024;
const ACK_BYTES = WINDOW_BYTES / 4;
const MOST_UNREAD_BYTES = 2 * WINDOW_BYTES;

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

class Connection extends Duplex {
  private unacknowledged = 0;
  private toAcknowledge = 0;
  private resumeWriting: (() => void) | undefined;
  private isReset = false;
  private hasEnded = false;

  constructor(private readonly send: (channel: number, data?: Uint8Array) => Promise<void>) {
    super();
  }

  receive(channel: number, data: Buffer): void {
    if (channel === DATA && !this.hasEnded) {
      this.toAcknowledge += data.length;
      // The copy lets go of the larger buffer that a small frame is a part of.
      if (this.push(Buffer.from(data))) this._read();
      else if (this.readableLength > MOST_UNREAD_BYTES)
        this.destroy(new Error("More was sent than the window allows."));
    } else if (channel === ACK && data.length === 4) {
      this.unacknowledged -= data.readUInt32BE();
      this.writeOn();
    } else if (channel === END) {
      this.hasEnded = true;
      this.push(null);
    } else if (channel === RESET) {
      this.isReset = true;
      this.destroy(data.length > 0 ? new Error(data.toString()) : undefined);
    }
  }

  override _read(): void {
    if (this.toAcknowledge < ACK_BYTES) return;
    void this.send(ACK, uint32(this.toAcknowledge));
    this.toAcknowledge = 0;
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.unacknowledged += chunk.length;
    void this.send(DATA, chunk).then(() => {
      this.resumeWriting = done;
      this.writeOn();
    });
  }

  override _final(done: () => void): void {
    void this.send(END).then(() => done());
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    const isOver = this.isReset || (this.hasEnded && this.writableFinished);
    if (!isOver) void this.send(RESET, Buffer.from(error ? messageOf(error) : ""));
    done(error);
  }

  private writeOn(): void {
    const resume = this.resumeWriting;
    if (!resume || this.unacknowledged >= WINDOW_BYTES) return;
    this.resumeWriting = undefined;
    resume();
  }
}

/** Many connections over one WebSocket. The side that has `accept` is told of those that the other opens. */
export class Multiplexer {
  private readonly connections = new Map<number, Connection>();
  private lastId = 0;

  constructor(
    private readonly send: (frame: Frame) => Promise<void>,
    private readonly accept?: (connection: Duplex, port: string) => void,
  ) {}

  get size(): number {
    return this.connections.size;
  }

  open(port: string): Duplex {
    const id = ++this.lastId;
    void this.send({ channel: OPEN, data: Buffer.concat([uint32(id), Buffer.from(port)]) });
    return this.add(id);
  }

  receive({ channel, data }: Frame): void {
    if (data.length < 4) return;
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
    const [id, rest] = [bytes.readUInt32BE(), bytes.subarray(4)];
    const known = this.connections.get(id);
    if (known) known.receive(channel, rest);
    else if (channel === OPEN) this.accept?.(this.add(id), rest.toString());
  }

  close(): void {
    for (const connection of this.connections.values()) connection.receive(RESET, Buffer.alloc(0));
  }

  private add(id: number): Duplex {
    const connection = new Connection((channel, data = Buffer.alloc(0)) =>
      this.send({ channel, data: Buffer.concat([uint32(id), data]) }),
    );
    this.connections.set(id, connection);
    return connection.on("error", () => undefined).once("close", () => this.connections.delete(id));
  }
}
