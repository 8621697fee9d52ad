import type { Readable, Writable } from "node:stream";
import { CHANNEL, END_OF_INPUT, jsonOf, type Channels } from "@/lib/model/channels";
import { refuse } from "@/lib/model/error";

export interface CommandStreams {
  /** Its end is passed on. If it fails, so does the command. It is destroyed when the command ends first. */
  stdin?: Readable;
  /** These two are never ended. Output without a stream is dropped. */
  stdout?: Writable;
  stderr?: Writable;
}

const FRAME_BYTES = 64 * 1024;

/** Sends all that `source` gives on the input channel, no faster than it is taken. */
export async function sendInput(channels: Channels, source: AsyncIterable<Buffer | string>): Promise<void> {
  for await (const chunk of source) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    for (let at = 0; at < bytes.length; at += FRAME_BYTES) {
      await channels.send({ channel: CHANNEL.stdin, data: bytes.subarray(at, at + FRAME_BYTES) });
    }
  }
}

/** Resolves once the stream has taken the bytes. */
export function written(stream: Writable, data: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    // A transform that is destroyed never calls back for the write that it holds.
    const closed = (): void => reject(stream.errored ?? new Error("The output was closed."));
    stream.once("close", closed).write(data, (error) => {
      stream.off("close", closed);
      if (error) reject(error);
      else resolve();
    });
  });
}

/** Joins streams to a running command, and gives its exit code once all its output is written. */
export async function attach(channels: Channels, { stdin, stdout, stderr }: CommandStreams): Promise<number> {
  let inputFailure: unknown;
  if (stdin) {
    sendInput(channels, stdin).then(
      () => channels.send(END_OF_INPUT),
      (error: unknown) => {
        inputFailure = error;
        channels.close();
      },
    );
  }
  try {
    for await (const frame of channels.frames) {
      if (frame.channel === CHANNEL.status) return jsonOf<{ exitCode: number }>(frame).exitCode;
      const stream = frame.channel === CHANNEL.stdout ? stdout : stderr;
      if (stream) await written(stream, frame.data);
    }
    return refuse(
      "unavailable",
      "connection-lost",
      "The connection ended before the command did, so its output may be incomplete.",
      "Check that the pod still runs, and try again.",
    );
  } catch (error) {
    throw inputFailure ?? error;
  } finally {
    channels.close();
    stdin?.destroy();
  }
}
