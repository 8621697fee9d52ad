import type { Clock } from "@/lib/model/service";
import { within } from "@/lib/model/waiting";
import type { StoredAccess, StoredToken } from "@/lib/store/access";
import type { Store } from "@/lib/store/store";

/** While the cluster does not answer, callers go on with what was last read, and so see what was last known. */
const TIMEOUT_MS = 3000;
const USE_NOTED_MS = 60 * 60_000;
const MOST_SIGNED_OUT = 2000;

/** A server's view of the API tokens and ended sessions, which all servers share through the cluster. */
export class Ledger {
  private known: StoredAccess | undefined;
  private reading: { startedAt: number; answer: Promise<StoredAccess> } | undefined;
  private readonly useNoted = new Map<string, number>();

  constructor(private readonly place: { store: Store; clock: Clock }) {}

  /** From a read that began less than `ageMs` ago. */
  current(ageMs: number): Promise<StoredAccess> {
    const now = performance.now();
    if (!this.reading || now - this.reading.startedAt >= ageMs) this.reading = { startedAt: now, answer: this.read() };
    return this.reading.answer;
  }

  noteUse({ id, usedAt }: StoredToken): void {
    const now = this.place.clock.now();
    if (now - (this.useNoted.get(id) ?? Date.parse(usedAt ?? "")) < USE_NOTED_MS) return;
    this.useNoted.set(id, now);
    const used = (token: StoredToken): StoredToken =>
      token.id === id ? { ...token, usedAt: new Date(now).toISOString() } : token;
    // It only helps an admin tell which tokens can go.
    this.place.store.access.update((access) => ({ ...access, tokens: access.tokens.map(used) })).catch(() => undefined);
  }

  async signOut(session: string, until: number): Promise<void> {
    await this.place.store.access.update((access) => {
      const standing = access.signedOut.filter((each) => each.until > this.place.clock.now());
      return { ...access, signedOut: [{ session, until }, ...standing].slice(0, MOST_SIGNED_OUT) };
    });
    this.reading = undefined;
  }

  private async read(): Promise<StoredAccess> {
    const { known } = this;
    const fresh = this.place.store.access.read().then((access) => (this.known = access));
    if (!known) return fresh;
    return (await within(TIMEOUT_MS, fresh).catch(() => undefined)) ?? known;
  }
}
