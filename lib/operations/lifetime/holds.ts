import type { Context } from "@/lib/operations/context";
import { parseDuration } from "@/lib/model/duration";
import { renewedExpiry } from "@/lib/model/expiry";
import { describeHold, standingHold, type Holdable } from "@/lib/model/held";
import { DEFAULT_HOLD, HoldRequest, LONGEST_HOLD, type ReleaseRequest } from "@/lib/model/hold";
import { problem, type Problem } from "@/lib/model/problem";
import type { EnvironmentRecord } from "@/lib/store/record";
import { refuse } from "@/lib/model/error";
import { amendRecord } from "@/lib/operations/runner/amend";
import type { Actor } from "@/lib/model/service";
import type { Permission } from "@/lib/model/access";

/** A hold does not stop a person's own deploy or teardown, but its plan says whom that disturbs. */
export function holdWarnings(name: string, environment: Holdable, now: number): Problem[] {
  const held = describeHold(environment, now);
  return held ? [problem({ code: "held", message: `${name} is ${held}.`, fix: "Ask them before you go on." })] : [];
}

function refuseHold(message: string, fix: string): never {
  return refuse("invalid", "bad-hold", message, fix);
}

/** Undefined for a pin. */
function endOf(request: HoldRequest, now: number): string | undefined {
  if ([request.for, request.until, request.pin].filter(Boolean).length > 1) {
    refuseHold("A hold has one end, and more than one was given.", "Give a duration, or a time, or pin it.");
  }
  if (request.pin) return undefined;
  const end = request.until ? Date.parse(request.until) : now + parseDuration(request.for ?? DEFAULT_HOLD);
  if (!(end > now)) refuseHold(`${request.until} is not in the future.`, "Give a later time, or a duration.");
  if (end - now > parseDuration(LONGEST_HOLD)) {
    refuseHold(`A hold lasts at most ${LONGEST_HOLD}.`, "Hold it again when that is over, or pin it for good.");
  }
  return new Date(end).toISOString();
}

/** Holds or pins. One's own hold is replaced; somebody else's has to be released first, which the activity shows. */
export async function hold(context: Context, name: string, request: HoldRequest): Promise<EnvironmentRecord> {
  const reason = HoldRequest.shape.reason.safeParse(request.reason.replace(/\s+/g, " ")).data;
  if (!reason) refuseHold("A hold needs a reason of up to 200 characters.", "Say what others should know.");
  const now = context.clock.now();
  const until = endOf(request, now);
  const pin = { by: context.actor.name, reason, since: new Date(now).toISOString() };
  const change = (current: EnvironmentRecord): EnvironmentRecord => {
    // An expired environment that sleeps before its removal gets its whole grace period again after the hold.
    const kept = { ...current, grace: undefined };
    if (until === undefined) return { ...kept, pin };
    const other = standingHold(current, now);
    if (!other || other.by === pin.by) return { ...kept, hold: { ...pin, until } };
    const message = `${name} is already held by ${other.by} (${other.reason}) until ${other.until}.`;
    return refuse("conflict", "held", message, `Ask ${other.by}, or release it first.`);
  };
  const { record } = await amendRecord(context, name, {
    request: ["hold", request],
    permission: () => (until ? "keep" : "pin"),
    change,
    activity: () => ({ action: until ? "hold" : "pin", reason, detail: until && `Until ${until}` }),
  });
  return record;
}

/** Ending somebody else's hold takes more than ending one's own. */
export function permissionToRelease(actor: Actor, record: Holdable, { pin }: ReleaseRequest, now: number): Permission {
  const held = standingHold(record, now);
  return pin ? "pin" : held && held.by !== actor.name ? "release" : "keep";
}

/** A hold does not move the expiry, so what expired meanwhile is removed next. After a pin, a new lifetime starts. */
export async function release(
  context: Context,
  name: string,
  request: ReleaseRequest = {},
): Promise<EnvironmentRecord> {
  const { pin } = request;
  const { record } = await amendRecord(context, name, {
    request: ["release", pin],
    permission: (current, now) => permissionToRelease(context.actor, current, request, now),
    change(current, now) {
      if (pin) return current.pin && { ...current, pin: undefined, expiresAt: renewedExpiry(current, now) };
      if (standingHold(current, now)) return { ...current, hold: undefined };
      if (!current.pin) return undefined;
      const message = `${name} is not held, but pinned by ${current.pin.by} (${current.pin.reason}).`;
      return refuse("conflict", "pinned", message, `To take the pin away, run \`offshoot release ${name} --pin\`.`);
    },
    activity(before) {
      const { by, reason } = (pin ? before.pin : before.hold) ?? {};
      return { action: pin ? "unpin" : "release", detail: `Was ${pin ? "pinned" : "held"} by ${by} (${reason})` };
    },
  });
  return record;
}
