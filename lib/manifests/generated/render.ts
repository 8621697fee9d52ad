import type { Manifest } from "@/lib/manifests/manifest";
import type { Findings } from "@/lib/model/problem";
import { keepGenerationRecords } from "./merge";
import { counterpartsOf, type PreviousValues } from "./counterparts";
import { DrawLog, isDerivedDraw, replayDraws, standIns, type Draw, type GeneratorCall } from "./draws";
import { markGenerated } from "./fields";
import { holdsExpiringCertificate } from "./inspect";
import { keepGenerated, type DeployFacts } from "./keep";
import { recoverDraws } from "./recover";
import { addsNothingGenerated, areDrawsSettled, repeatsGenerated } from "./settled";

export type Output = Findings & { manifests: Manifest[]; tests?: Manifest[] };

export interface Replaying extends Omit<DeployFacts, "edited"> {
  past: PreviousValues;
  /** The generator calls of the current revision. */
  earlier: readonly Draw[];
  commit: string | null;
  /** The charts, their values and the mode are those of the current revision. */
  hasSameInputs: boolean;
}

interface Renderer<T> {
  with(log: DrawLog): Promise<T & { log: DrawLog }>;
  /** Rendered once. `real` is a render with real values. */
  standIn(real: Output): Promise<T & { log: DrawLog }>;
}

/**
 * The usual case, in which nothing that is generated changes: one render is given the stored draws. Other inputs may
 * lead a draw into a further field, which only a render with stand-ins shows. Gives nothing if anything has changed.
 */
async function withStoredDraws<T extends Output>(
  renderer: Renderer<T>,
  { past, earlier, hasSameInputs }: Replaying,
): Promise<(T & { log: DrawLog }) | undefined> {
  const byId = new Map(earlier.map((draw) => [draw.id, draw]));
  const stored = ({ id, generator, args }: GeneratorCall): string | undefined => {
    const draw = byId.get(id);
    return draw?.generator === generator && draw.args === args ? draw.value : undefined;
  };
  const replayed = await renderer.with(new DrawLog(stored));
  const { manifests, log } = replayed;
  if (log.calls.size === 0) return replayed;
  if (manifests.length === 0 || [...log.calls.values()].some((call) => stored(call) === undefined)) return undefined;
  if (hasSameInputs) return repeatsGenerated(past, manifests) ? replayed : undefined;
  markGenerated(manifests, (await renderer.standIn(replayed)).manifests);
  if (!addsNothingGenerated(past, manifests)) return undefined;
  // The stored marks say more, and take the place of these.
  for (const manifest of manifests) delete manifest.generated;
  return replayed;
}

/**
 * A first render shows what is drawn, a second with stand-ins shows which fields that reaches, and a third is given the
 * draws that were recovered.
 */
async function withRecoveredDraws<T extends Output>(
  renderer: Renderer<T>,
  { past, earlier, ...facts }: Replaying,
): Promise<T & { log: DrawLog }> {
  const fresh = await renderer.with(new DrawLog());
  if (fresh.log.calls.size === 0 || fresh.manifests.length === 0) return fresh;
  const standIn = await renderer.standIn(fresh);
  markGenerated(fresh.manifests, standIn.manifests);

  const { draws } = fresh.log;
  const recovery = recoverDraws(draws, await counterpartsOf(past, fresh.manifests), earlier, facts.isNewCommit);
  const derived = earlier.filter(isDerivedDraw);
  const valid = derived.filter(({ value }) => !holdsExpiringCertificate(value, facts.now));
  let replayed = fresh;
  if (valid.length > 0 || draws.some(({ id, value }) => (recovery.values.get(id) ?? value) !== value)) {
    replayed = await renderer.with(new DrawLog(replayDraws(recovery.values, valid)));
    markGenerated(replayed.manifests, standIn.manifests);
  }
  const edited = recovery.edited || valid.length < derived.length;
  await keepGenerated(past, { fresh, standIn, replayed }, { ...facts, edited });
  return replayed;
}

/** Renders so that all that is random is as the environment has had it, and all else is new. */
export async function renderWithKeptDraws<T extends Output>(
  render: (log: DrawLog) => Promise<T>,
  replaying: Replaying,
): Promise<T & { draws: Draw[] }> {
  const { past, earlier, commit } = replaying;
  let standIn: (T & { log: DrawLog }) | undefined;
  const renderer: Renderer<T> = {
    with: async (log) => ({ ...(await render(log)), log }),
    async standIn(real) {
      standIn ??= await this.with(new DrawLog(standIns(commit)));
      // A chart that looks into what it has drawn, as `buildCustomCert` does, refuses a stand-in.
      return standIn.manifests.length < real.manifests.length ? this.with(new DrawLog()) : standIn;
    },
  };
  const asBefore = (await areDrawsSettled(past, earlier, replaying))
    ? await withStoredDraws(renderer, replaying)
    : undefined;
  const output = asBefore ?? (await withRecoveredDraws(renderer, replaying));
  keepGenerationRecords(past, output.manifests);
  return { ...output, draws: output.log.draws };
}
