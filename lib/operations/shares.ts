import { randomBytes } from "node:crypto";
import { GUEST_TOKEN_PREFIX } from "@/lib/access/gate-pass";
import { sha256 } from "@/lib/access/tokens";
import { gateIn } from "@/lib/config/by-cluster";
import { parseDuration } from "@/lib/model/duration";
import { invalid, refuse } from "@/lib/model/error";
import {
  DEFAULT_SHARE_LIFE,
  LONGEST_SHARE_LIFE,
  Share,
  ShareRequest,
  type NewShare,
  type ShareList,
} from "@/lib/model/share";
import type { RecordHead, StoredShare } from "@/lib/store/record";
import type { Context } from "./context";
import { requireRecord } from "./records";
import { amendRecord } from "./runner/amend";

const MOST_SHARES = 100;
const SEEN_MS = 2000;

function unexpired({ shares = [] }: RecordHead, now: number): StoredShare[] {
  return shares.filter(({ expiresAt }) => Date.parse(expiresAt) > now);
}

const described = ({ id, note }: Share): string => (note ? `${note} (${id})` : id);

/** So that this server's gate knows of the change by the time that the caller does. */
async function untilIndexed({ index, signal }: Context, name: string, id: string, isThere: boolean): Promise<void> {
  const has = (): boolean => index?.view(name)?.head.shares?.some((share) => share.id === id) ?? false;
  await index?.until(() => has() === isThere, signal, SEEN_MS);
}

function guestLink({ projects, clusterName }: Context, { name, url, routes }: RecordHead, token: string): string {
  if (!url || !URL.canParse(url))
    refuse("conflict", "no-address", `${name} has no address.`, "Give its project a `url`.");
  if (!routes?.hosts.length || !(routes.gated || gateIn(projects.settings, clusterName))) {
    const fix = "Send its address as it is. To make it private, set `gate` and deploy it through the server.";
    refuse("conflict", "not-gated", `${name} has no Ingress or HTTPRoute behind the gate.`, fix);
  }
  const link = new URL(url);
  link.search += `${link.search ? "&" : ""}offshoot-share=${token}`;
  return link.href;
}

export async function listShares(context: Context, name: string): Promise<ShareList> {
  const record = await requireRecord(context, name);
  return { items: unexpired(record, context.clock.now()).map((stored) => Share.parse(stored)) };
}

export async function createShare(context: Context, name: string, request: ShareRequest): Promise<NewShare> {
  const life = parseDuration(request.for ?? DEFAULT_SHARE_LIFE);
  if (life > parseDuration(LONGEST_SHARE_LIFE))
    throw invalid(
      "bad-share-request",
      `A share lasts at most ${LONGEST_SHARE_LIFE}.`,
      "Make another when it has ended.",
    );
  const note = ShareRequest.shape.note.safeParse(request.note);
  if (!note.success) throw invalid("bad-share-request", "The note is too long.", "Use up to 100 characters.");
  const token = GUEST_TOKEN_PREFIX + randomBytes(32).toString("hex");
  const share: Share = {
    id: randomBytes(4).toString("hex"),
    note: note.data || undefined,
    createdBy: context.actor.name,
    createdAt: new Date(context.clock.now()).toISOString(),
    expiresAt: new Date(context.clock.now() + life).toISOString(),
  };
  let link = "";
  const { record } = await amendRecord(context, name, {
    permission: () => "share",
    change(record, now) {
      link = guestLink(context, record, token);
      const kept = unexpired(record, now);
      if (kept.length >= MOST_SHARES) {
        const fix = "Revoke some, or give them a shorter life.";
        refuse("conflict", "too-many-shares", `${name} has ${MOST_SHARES} shares, which is the limit.`, fix);
      }
      return { ...record, shares: [{ ...share, sha256: sha256(token) }, ...kept] };
    },
    activity: () => ({ action: "share", detail: `${described(share)}, until ${share.expiresAt}` }),
  });
  await untilIndexed(context, name, share.id, true);
  return { ...share, environment: name, link, token, ...(!record.routes?.gated && { open: true }) };
}

export async function revokeShare(context: Context, name: string, id: string): Promise<void> {
  function find({ shares }: RecordHead): Share {
    const message = `${name} has no share ${JSON.stringify(id.slice(0, 50))}.`;
    const fix = `See which there are with \`offshoot share ${name} --list\`.`;
    return shares?.find((share) => share.id === id) ?? refuse("not-found", "no-such-share", message, fix);
  }
  await amendRecord(context, name, {
    permission: () => "share",
    change(record) {
      const revoked = find(record);
      return { ...record, shares: record.shares?.filter((share) => share !== revoked) };
    },
    activity: (before) => ({ action: "revoke-share", detail: described(find(before)) }),
  });
  await untilIndexed(context, name, id, false);
}
