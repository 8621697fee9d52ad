import { randomBytes } from "node:crypto";
import { CHANNEL, END_OF_INPUT, type Channels, type Frame } from "@/lib/model/channels";

interface Wrapped {
  command: string[];
  /** Takes the wrapper's marker out of standard error, and ends the input there. */
  unwrap(channels: Channels): Channels;
}

/** The length of the longest end of `bytes` that may be the start of the marker. */
function partialMarker(bytes: Buffer, marker: Buffer): number {
  const tail = bytes.subarray(Math.max(0, bytes.lastIndexOf(marker.subarray(0, 1))));
  return marker.subarray(0, tail.length).equals(tail) ? tail.length : 0;
}

function untilMarker(channels: Channels, marker: Buffer): Channels {
  let isOpen = true;
  async function send(frame: Frame): Promise<void> {
    if (!isOpen) return;
    isOpen = frame.channel !== CHANNEL.close;
    await channels.send(frame);
  }
  async function* frames(): AsyncGenerator<Frame> {
    let held = Buffer.alloc(0);
    for await (const frame of channels.frames) {
      if (frame.channel !== CHANNEL.stderr) {
        if (frame.channel === CHANNEL.status && held.length > 0) yield { channel: CHANNEL.stderr, data: held };
        yield frame;
        continue;
      }
      let bytes = Buffer.concat([held, frame.data]);
      const at = bytes.indexOf(marker);
      if (at >= 0) {
        bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + marker.length)]);
        void send(END_OF_INPUT);
      }
      held = bytes.subarray(bytes.length - partialMarker(bytes, marker));
      yield { channel: CHANNEL.stderr, data: bytes.subarray(0, bytes.length - held.length) };
    }
  }
  return { ...channels, frames: frames(), send };
}

/** Runs "$@" with the variables that dash and BusyBox drop for their names, such as `discovery.type`. */
const WITH_ALL_VARIABLES = [
  "set -f; IFS='\n'",
  String.raw`_dropped=$({ tr '\0\n' '\n\1' </proc/$$/environ | grep -av '^[A-Za-z_][A-Za-z0-9_]*='; } 2>/dev/null)`,
  String.raw`for _one in $_dropped; do _one=$(printf %s. "$_one" | tr '\1' '\n')`,
  'set -- "${_one%.}" "$@"; done',
  '[ -z "$_dropped" ] || set -- env -- "$@"',
  'exec "$@"',
].join("; ");

/**
 * Runs a command that has input under a shell, for two habits of containerd. It cuts the input off once the output is
 * closed, as `cat >file` and `dd of=file` do, and it gives no exit code while input is left unread. The shell keeps
 * the output open, says when the command has ended, and reads the rest.
 */
export function wrapInShell(command: readonly string[]): Wrapped {
  const id = randomBytes(8).toString("hex");
  const script = `(${WITH_ALL_VARIABLES}); set -- $?; printf '\\036%s' ${id} >&2; cat >/dev/null 2>&1; exit $1`;
  return {
    command: ["sh", "-c", script, "sh", ...command],
    unwrap: (channels) => untilMarker(channels, Buffer.from(`\x1e${id}`)),
  };
}
