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

/** The rows of the list, and the queries over them. */
export class Rows {
  private readonly rows = new Map<string, Listed>();
  private readonly orders = new Map<Sort, { listed: Listed; place: Place }[]>();

  all(): Environment[] {
    return [...this.rows.values()].map(({ row }) => row);
  }

  get(name: string, cluster?: string): Environment | undefined {
    return this.rows.get(rowKey({ name, cluster }))?.row;
  }

  /** Says whether the list changed. A deleted environment leaves it. */
  put(row: Environment): boolean {
    const listed = this.rows.get(rowKey(row));
    if (row.status === "deleted") {
      if (listed) this.orders.clear();
      return this.rows.delete(rowKey(row));
    }
    if (isDeepStrictEqual(listed?.row, row)) return false;
    for (const sort of this.orders.keys()) {
      if (!listed || ranks[sort](listed.row) !== ranks[sort](row)) this.orders.delete(sort);
    }
    this.rows.set(rowKey(row), Object.assign(listed ?? {}, { row, searchText: undefined }));
    return true;
  }

  list(query: ListQuery, sees?: (row: Environment) => boolean): EnvironmentList {
    const { sort = "created", limit = DEFAULT_LIMIT, cursor } = query;
    const after = cursor ? readCursor(cursor, sort) : undefined;
    const matches = matchesQuery<Environment>(query, (row) => {
      const listed = this.rows.get(rowKey(row));
      return listed ? (listed.searchText ??= searchTextOf(row)) : "";
    });
    const found = this.inOrder(sort).filter(({ listed }) => (!sees || sees(listed.row)) && matches(listed.row));
    const rest = after ? found.filter(({ place }) => compare(place, after) > 0) : found;
    const last = rest.length > limit ? rest[limit - 1] : undefined;
    const labelKeys = new Set<string>();
    for (const { listed } of found) for (const key of Object.keys(listed.row.labels)) labelKeys.add(key);
    return {
      items: rest.slice(0, limit).map(({ listed }) => listed.row),
      total: found.length,
      next: last ? Buffer.from(JSON.stringify([sort, ...last.place])).toString("base64url") : null,
      labelKeys: [...labelKeys].sort().slice(0, MAX_LABEL_KEYS),
    };
  }

  private inOrder(sort: Sort): { listed: Listed; place: Place }[] {
    const order =
      this.orders.get(sort) ??
      [...this.rows.values()]
        .map((listed) => ({ listed, place: [ranks[sort](listed.row), rowKey(listed.row)] as const }))
        .sort((one, other) => compare(one.place, other.place));
    this.orders.set(sort, order);
    return order;
  }
}
