import { CHANNEL, IDLE_MINUTES, type Channels, type Frame } from "@/lib/model/channels";
import { OffshootError, refuse } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";
import { recordActivity } from "@/lib/operations/activity";
import { contextFor, type Context } from "@/lib/operations/context";
import { requireOnEnvironment } from "@/lib/operations/permit";
import { refuseIfTornDown, requireRecord } from "@/lib/operations/records";
import type { EnvironmentRecord, RecordHead } from "@/lib/store/record";

const CHECK_MS = 1000;

/** By the name of both its permission and its project's key. */
const kinds = {
  exec: { action: "exec", what: "Shells and commands" },
  portForward: { action: "port-forward", what: "Forwarded ports" },
} as const;
type SessionKind = keyof typeof kinds;

function checkAllowed({ actor, projects }: Context, kind: SessionKind, head: RecordHead): void {
  requireOnEnvironment(actor, kind, head.name, head);
  refuseIfTornDown(head);
  if (projects.find(head.project ?? "")?.[kind] !== false) return;
  const message = `${kinds[kind].what} are switched off for the project ${head.project}.`;
  refuse("forbidden", "switched-off", message, `An admin can remove \`${kind}: false\` from offshoot.yaml.`);
}

/** The record, if the actor may go into the environment now. */
export async function enterableRecord(context: Context, kind: SessionKind, name: string): Promise<EnvironmentRecord> {
  if (originOf(name) !== "managed")
    refuse("conflict", "unmanaged", `Another tool made ${name}, so Offshoot cannot tell its pods.`, "Use kubectl.");
  const record = await requireRecord(context, name);
  checkAllowed(context, kind, record);
  if (record.intent !== "sleeping") return record;
  return refuse("conflict", "asleep", `${name} is asleep, so no pod runs.`, `Wake it with \`offshoot wake ${name}\`.`);
}

function idle(): OffshootError {
  const message = `The session has ended, because nothing was sent for ${IDLE_MINUTES} minutes.`;
  return new OffshootError({ class: "conflict", code: "session-idle", message, fix: "Open it again." });
}

/** Opens a way into an environment, notes it in Activity, and ends it when it is idle or no longer allowed. */
export async function openPodSession(
  caller: Context,
  kind: SessionKind,
  name: string,
  open: (context: Context, record: EnvironmentRecord) => Promise<{ channels: Channels; detail: string }>,
): Promise<Channels> {
  const ending = new AbortController();
  const context = contextFor(caller, caller.actor, AbortSignal.any([caller.signal, ending.signal]));
  const { clock, signal, index } = context;
  const record = await enterableRecord(context, kind, name);
  const { channels, detail } = await open(context, record);
  recordActivity(context, record, { action: kinds[kind].action, detail });

  let usedAt = clock.now();
  const timer = setInterval(() => {
    try {
      signal.throwIfAborted();
      if (clock.now() - usedAt >= IDLE_MINUTES * 60_000) throw idle();
      const head = index?.view(name)?.head;
      checkAllowed(context, kind, head?.id === record.id ? head : record);
    } catch (error) {
      close(error);
    }
  }, CHECK_MS).unref();
  function close(reason?: unknown): void {
    clearInterval(timer);
    ending.abort(reason);
    channels.close();
  }
  async function* frames(): AsyncGenerator<Frame> {
    try {
      for await (const frame of channels.frames) {
        signal.throwIfAborted();
        usedAt = clock.now();
        yield frame;
      }
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      close();
    }
  }
  return {
    frames: frames(),
    send(frame) {
      if (frame.channel !== CHANNEL.resize) usedAt = clock.now();
      return channels.send(frame);
    },
    close: () => close(),
  };
}
