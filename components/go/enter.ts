import type { Offshoot } from "@/lib/model/service";

/** What opening an environment's link does: it renews the expiry, and wakes what sleeps. */
export async function enter(offshoot: Offshoot, name: string): Promise<void> {
  const { asleep } = await offshoot.visit(name);
  if (asleep) await offshoot.start({ type: "wake", name, request: { reason: "Its link was opened" } });
}
