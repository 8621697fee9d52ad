import { isIPv6 } from "node:net";
import { LRUCache } from "lru-cache";
import { OffshootError } from "@/lib/model/error";
import { limits } from "@/lib/model/limits";
import type { Clock } from "@/lib/model/service";

const BUDGET = 100;
/** Guessing needs new values. A job that repeats one expired token should go on being told so for longer. */
const COST = { guess: 10, repeat: 1 };
const MOST_ADDRESSES = 10_000;

interface Window {
  endsAt: number;
  spent: number;
  tried: Set<string>;
}

export function tooManyFailures(): OffshootError {
  return new OffshootError({
    class: "too-many",
    code: "too-many-failures",
    message: "Too many sign-ins or tokens from this address have failed.",
    fix: "Wait a minute, and check the token before you send it again.",
  });
}

/** One machine has a whole /64 to choose from. */
function networkOf(address: string): string {
  if (!isIPv6(address) || address.includes(".")) return address.replace(/^::ffff:/i, "");
  const [before = [], after = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...before, ...Array<string>(8 - before.length - after.length).fill("0"), ...after];
  return groups
    .slice(0, 4)
    .map((group) => parseInt(group, 16))
    .join(":");
}

/** Counts failures by the caller's address, and never by whom they claim to be, so nobody can lock a person out. */
export class Throttle {
  private readonly windows = new LRUCache<string, Window>({ max: MOST_ADDRESSES });

  constructor(private readonly clock: Clock) {}

  holds(address: string): boolean {
    const window = this.windows.get(networkOf(address));
    return window !== undefined && window.endsAt > this.clock.now() && window.spent >= BUDGET;
  }

  /** Notes a failure, and throws if there were too many before it. `attempt` is a digest of what was tried. */
  failed(address: string, attempt: string): void {
    if (this.holds(address)) throw tooManyFailures();
    const network = networkOf(address);
    let window = this.windows.get(network);
    if (!window || window.endsAt <= this.clock.now()) {
      window = { endsAt: this.clock.now() + limits.throttleSeconds * 1000, spent: 0, tried: new Set() };
      this.windows.set(network, window);
    }
    window.spent += window.tried.has(attempt) ? COST.repeat : COST.guess;
    window.tried.add(attempt);
  }
}
