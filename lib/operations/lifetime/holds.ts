import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { parseDuration } from "@/lib/model/duration";
import { OffshootError } from "@/lib/model/error";
import { renewedExpiry } from "@/lib/model/expiry";
import { describeHold, standingHold, type Holdable } from "@/lib/model/held";
import { DEFAULT_HOLD, HoldRequest, LONGEST_HOLD, type ReleaseRequest } from "@/lib/model/hold";
import { problem, type Problem } from "@/lib/model/problem";
import type { EnvironmentRecord } from "@/lib/store/record";
import { changeStanding } from "./lifetime";

function badHold(message: string, fix: string): OffshootError {
  return new OffshootError({ class: "invalid", code: "bad-hold", message, fix });
}

/** A hold does not stop a person's own deploy or teardown, but its plan says whom that disturbs. */
export function holdWarnings(name: string, environment: Holdable, now: number): Problem[] {
  const held = describeHold(environment, now);
  return held ? [problem({ code: "held", message: `${name} is ${held}.`, fix: "Ask them before you go on." })] : [];
}

/** Undefined for a pin. */
function endOf(request: HoldRequest, now: number): string | undefined {
  if ([request.for, request.until, request.pin].filter(Boolean).length > 1) {
    throw badHold("A hold has one end, and more than one was given.", "Give a duration, or a time, or pin it.");
  }
  if (request.pin) return undefined;
  const end = request.until ? Date.parse(request.until) : now + parseDuration(request.for ?? DEFAULT_HOLD);
  if (!(end > now)) throw badHold(`${request.until} is not in the future.`, "Give a later time, or a duration.");
  if (end - now > parseDuration(LONGEST_HOLD)) {
    throw badHold(`A hold lasts at most ${LONGEST_HOLD}.`, "Hold it again when that is over, or pin it for good.");
  }
  return new Date(end).toISOString();
}

/** Holds or pins. One's own hold is replaced; somebody else's has to be released first, which the activity shows. */
export async function hold(context: Context, name: string, request: HoldRequest): Promise<EnvironmentRecord> {
  const reason = HoldRequest.shape.reason.safeParse(request.reason.replace(/\s+/g, " ")).data;
  if (!reason) throw badHold("A hold needs a reason of up to 200 characters.", "Say what others should know.");
  const now = context.clock.now();
  const until = endOf(request, now);
  const pin = { by: context.actor.name, reason, since: new Date(now).toISOString() };
  const { record } = await changeStanding(context, name, (current) => {
    // What sleeps out its last day gets a whole one again when the hold is over.
    const kept = { ...current, grace: undefined };
    if (until === undefined) return { ...kept, pin };
    const other = standingHold(current, now);
    if (!other || other.by === pin.by) return { ...kept, hold: { ...pin, until } };
    throw new OffshootError({
      class: "conflict",
      code: "held",
      message: `${name} is already held by ${other.by} (${other.reason}) until ${other.until}.`,
      fix: `Ask ${other.by}, or release it first.`,
    });
  });
  recordActivity(context, record, { action: until ? "hold" : "pin", reason, detail: until && `Until ${until}` });
  return record;
}

/** A hold does not move the expiry, so what ran out meanwhile goes at the next pass. After a pin, a lifetime starts. */
export async function release(
  context: Context,
  name: string,
  { pin }: ReleaseRequest = {},
): Promise<EnvironmentRecord> {
  let detail: string | undefined;
  const { record, changed } = await changeStanding(context, name, (current) => {
    const lifted = pin ? current.pin : standingHold(current, context.clock.now());
    if (!lifted && !pin && current.pin) {
      const message = `${name} is not held, but pinned by ${current.pin.by} (${current.pin.reason}).`;
      const fix = `To take the pin away, run \`offshoot release ${name} --pin\`.`;
      throw new OffshootError({ class: "conflict", code: "pinned", message, fix });
    }
    if (!lifted) return undefined;
    detail = `Was ${pin ? "pinned" : "held"} by ${lifted.by} (${lifted.reason})`;
    if (!pin) return { ...current, hold: undefined };
    return { ...current, pin: undefined, expiresAt: renewedExpiry(current, context.clock.now()) };
  });
  if (changed) recordActivity(context, record, { action: pin ? "unpin" : "release", detail });
  return record;
}
