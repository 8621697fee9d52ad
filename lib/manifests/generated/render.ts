import type { Manifest } from "@/lib/manifests/manifest";
import type { Findings } from "@/lib/model/problem";
import { keepGenerationRecords } from "./merge";
import { counterpartsOf, type PreviousValues } from "./counterparts";
import { DrawLog, isDerivedDraw, replayDraws, standIns, type Draw } from "./draws";
import { markGenerated } from "./fields";
import { holdsExpiringCertificate } from "./inspect";
import { keepGenerated, type DeployFacts } from "./keep";
import { recoverDraws } from "./recover";

export type Output = Findings & { manifests: Manifest[]; tests?: Manifest[] };

export interface Replaying extends Omit<DeployFacts, "edited"> {
  past: PreviousValues;
  /** The generator calls of the current revision. */
  earlier: readonly Draw[];
  commit: string | null;
}

/**
 * Renders so that all that is random is as the environment has had it, and all else is new. A first render shows what is
 * drawn, a second with stand-ins shows which fields that reaches, and a third is given the draws that were recovered.
 */
export async function renderWithKeptDraws<T extends Output>(
  render: (log: DrawLog) => Promise<T>,
  { past, earlier, commit, ...facts }: Replaying,
): Promise<T & { draws: Draw[] }> {
  const drawn = async (log: DrawLog): Promise<T & { log: DrawLog }> => ({ ...(await render(log)), log });
  const fresh = await drawn(new DrawLog());
  let replayed = fresh;
  if (fresh.log.calls.size > 0 && fresh.manifests.length > 0) {
    let standIn = await drawn(new DrawLog(standIns(commit)));
    // A chart that looks into what it has drawn, as `buildCustomCert` does, refuses a stand-in.
    if (standIn.manifests.length < fresh.manifests.length) standIn = await drawn(new DrawLog());
    markGenerated(fresh.manifests, standIn.manifests);

    const { draws } = fresh.log;
    const recovery = recoverDraws(draws, await counterpartsOf(past, fresh.manifests), earlier, facts.isNewCommit);
    const derived = earlier.filter(isDerivedDraw);
    const valid = derived.filter(({ value }) => !holdsExpiringCertificate(value, facts.now));
    if (valid.length > 0 || draws.some(({ id, value }) => (recovery.values.get(id) ?? value) !== value)) {
      replayed = await drawn(new DrawLog(replayDraws(recovery.values, valid)));
      markGenerated(replayed.manifests, standIn.manifests);
    }
    const edited = recovery.edited || valid.length < derived.length;
    await keepGenerated(past, { fresh, standIn, replayed }, { ...facts, edited });
  }
  keepGenerationRecords(past, replayed.manifests);
  return { ...replayed, draws: replayed.log.draws };
}
