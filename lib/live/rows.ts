import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Environment, EnvironmentList, ListQuery, Status } from "@/lib/model/environment";
import { OffshootError } from "@/lib/model/error";
import { matchesQuery, searchTextOf } from "@/lib/model/list-filter";

const DEFAULT_LIMIT = 100;
const MAX_LABEL_KEYS = 200;

type Sort = NonNullable<ListQuery["sort"]>;
/** The name breaks ties, so a place stays meaningful when rows come and go. */
type Place = readonly [rank: number, name: string];

const gravestFirst: Status[] = ["failed", "waiting", "deploying", "deleting", "ready", "sleeping", "deleted"];

const ranks: Record<Sort, (row: Environment) => number> = {
  created: (row) => -Date.parse(row.createdAt) || 0,
  deployed: (row) => -Date.parse(row.deployedAt) || 0,
  name: () => 0,
  expires: (row) => Date.parse(row.expiresAt ?? "") || Number.MAX_SAFE_INTEGER,
  status: (row) => gravestFirst.indexOf(row.status),
};

function compare([rank, name]: Place, [otherRank, otherName]: Place): number {
  return rank - otherRank || (name < otherName ? -1 : name > otherName ? 1 : 0);
}

const Cursor = z.tuple([z.string(), z.number(), z.string()]);

function readCursor(cursor: string, sort: Sort): Place {
  try {
    const [madeFor, ...place] = Cursor.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
    if (madeFor === sort) return place;
  } catch {
    // The same advice helps with a cursor that is garbled and with one of another order.
  }
  throw new OffshootError({
    class: "invalid",
    code: "bad-cursor",
    message: `The cursor does not belong to a list sorted by ${sort}.`,
    fix: "Give the `next` of the page before with the same sort, or leave the cursor out to start again.",
  });
}

interface Listed {
  row: Environment;
  /** Made by the first search. */
  searchText?: string;
}

/** Sorts by name, and then by cluster. */
function rowKey({ name, cluster }: Pick<Environment, "name" | "cluster">): string {
  return cluster === undefined ? name : `${name} ${cluster}`;
}

interface Placed {
  listed: Listed;
  place: Place;
}

function placeOf(row: Environment, sort: Sort): Place {
  return [ranks[sort](row), rowKey(row)];
}

/** Where a place is in an order, or would be. */
function positionOf(order: Placed[], place: Place): number {
  let [low, high] = [0, order.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compare(order[middle]?.place ?? place, place) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The rows of the list, and the queries over them. */
export class Rows {
  private readonly rows = new Map<string, Listed>();
  /** An order is sorted when it is first asked for, and kept so from then on. */
  private readonly orders = new Map<Sort, Placed[]>();

  get(name: string, cluster?: string): Environment | undefined {
    return this.rows.get(rowKey({ name, cluster }))?.row;
  }

  /** Says whether the list changed. A deleted environment leaves it. */
  put(row: Environment): boolean {
    const known = this.rows.get(rowKey(row));
    const stays = row.status !== "deleted";
    if (stays ? isDeepStrictEqual(known?.row, row) : !known) return false;
    const listed = known ?? { row, searchText: undefined };
    for (const [sort, order] of this.orders) {
      const [before, place] = [known && placeOf(known.row, sort), placeOf(row, sort)];
      if (stays && before?.[0] === place[0]) continue;
      if (before) order.splice(positionOf(order, before), 1);
      if (stays) order.splice(positionOf(order, place), 0, { listed, place });
    }
    if (stays) this.rows.set(rowKey(row), Object.assign(listed, { row, searchText: undefined }));
    else this.rows.delete(rowKey(row));
    return true;
  }

  list(query: ListQuery, sees?: (row: Environment) => boolean): EnvironmentList {
    const { sort = "created", limit = DEFAULT_LIMIT, cursor } = query;
    const after = cursor ? readCursor(cursor, sort) : undefined;
    let current: Listed;
    const matches = matchesQuery<Environment>(query, (row) => (current.searchText ??= searchTextOf(row)));
    const labelKeys = new Set<string>();
    // One more than the page holds, if there is one.
    const found: Placed[] = [];
    let total = 0;
    for (const placed of this.inOrder(sort)) {
      current = placed.listed;
      if (!matches(current.row) || sees?.(current.row) === false) continue;
      total++;
      for (const key in current.row.labels) labelKeys.add(key);
      if (found.length <= limit && (!after || compare(placed.place, after) > 0)) found.push(placed);
    }
    const last = found.length > limit ? found[limit - 1] : undefined;
    return {
      items: found.slice(0, limit).map(({ listed }) => listed.row),
      total,
      next: last ? Buffer.from(JSON.stringify([sort, ...last.place])).toString("base64url") : null,
      labelKeys: [...labelKeys].sort().slice(0, MAX_LABEL_KEYS),
    };
  }

  private inOrder(sort: Sort): Placed[] {
    const order =
      this.orders.get(sort) ??
      [...this.rows.values()]
        .map((listed) => ({ listed, place: placeOf(listed.row, sort) }))
        .sort((one, other) => compare(one.place, other.place));
    this.orders.set(sort, order);
    return order;
  }
}
