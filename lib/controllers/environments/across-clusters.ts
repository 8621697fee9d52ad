import { hash } from "node:crypto";
import { approveBrake, readBrake, staleBrake } from "@/lib/controllers/brake";
import type { Brake } from "@/lib/model/brake";
import type { ExpiryOverview, PassRequest, PassResult } from "@/lib/model/expiry";
import { within } from "@/lib/model/waiting";
import {
  acrossClusters,
  clusterField,
  clusterNameOf,
  clusterUnavailable,
  homeOf,
  inEachCluster,
} from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { knownHolder, standsThere } from "@/lib/operations/holders";
import { cleanUp, expiryOverview, readHeads } from "./cleanup";
import { brakeExpiries } from "./expiry-brake";

// Each cluster has a brake for its own expiries, which a command line straight on it sees too. People are shown one.

/** The overview is on every page, which another cluster must not hold up. */
const OVERVIEW_MS = 1000;

/** The brake in `default` also stops removals for a project's branches, whose environments may be in any cluster. */
function withClusters(member: Context, brake: Brake | null): Brake | null {
  const has = (context: Context, name: string): boolean => [knownHolder(context, name) ?? []].flat().some(standsThere);
  const all = [member, ...inEachCluster(member)];
  const placed = brake?.items.map((item) => ({
    ...item,
    ...clusterField(all.find((each) => has(each, item.name)) ?? member),
  }));
  return brake && { ...brake, items: placed ?? [] };
}

function combined(brakes: (Brake | null)[]): Brake | null {
  const on = brakes.flatMap((brake) => brake ?? []);
  if (on.length < 2) return on[0] ?? null;
  return {
    since: on.map(({ since }) => since).sort()[0] ?? "",
    causes: on.flatMap(({ causes }) => causes),
    items: on.flatMap(({ items }) => items),
    digest: hash("sha256", on.map(({ digest }) => digest).join()).slice(0, 16),
  };
}

export async function expiryEverywhere(context: Context): Promise<ExpiryOverview> {
  const { answers } = await acrossClusters(context, async (member) => {
    const isBounded = member.index && clusterNameOf(member) !== clusterNameOf(homeOf(context));
    const overview = await (isBounded ? within(OVERVIEW_MS, expiryOverview(member)) : expiryOverview(member));
    if (!overview) throw clusterUnavailable(member);
    const ending = overview.ending.map((each) => ({ ...each, ...clusterField(member) }));
    return { brake: withClusters(member, overview.brake), ending };
  });
  const ending = answers.flatMap((each) => each.ending).sort((a, b) => Date.parse(a.endsAt) - Date.parse(b.endsAt));
  return { brake: combined(answers.map(({ brake }) => brake)), ending };
}

export async function cleanUpEverywhere(context: Context, request: PassRequest): Promise<PassResult> {
  const { answers, warnings } = await acrossClusters(context, async (member) => {
    const { items, brake } = await cleanUp(member, request);
    return { items: items.map((item) => ({ ...item, ...clusterField(member) })), brake: withClusters(member, brake) };
  });
  const brake = combined(answers.map((each) => each.brake));
  return { items: answers.flatMap(({ items }) => items), brake, ...(warnings.length > 0 && { warnings }) };
}

/** Takes the digest of all the brakes that are on, or that of one cluster's. */
export async function approveEverywhere(context: Context, digest: string): Promise<void> {
  const { answers } = await acrossClusters(context, async (member) => {
    // A dry run shows a brake without setting it, and only one that is set can be approved.
    await brakeExpiries(member, await readHeads(member));
    return { member, brake: await readBrake(member) };
  });
  const whole = combined(answers.map(({ brake }) => brake));
  const meant = answers.filter(({ brake }) => brake && [whole?.digest, brake.digest].includes(digest));
  if (meant.length === 0) throw staleBrake(whole);
  for (const { member, brake } of meant) await approveBrake(member, brake?.digest ?? "");
}
