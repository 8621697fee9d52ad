import type { Conflict } from "@/lib/model/conflict";

/** What had changed when the server refused an action. */
export const conflictWords: Record<Conflict, string> = {
  exists: "It was launched in the meantime",
  gone: "It was torn down in the meantime",
  replaced: "It was torn down and launched again in the meantime",
  deployed: "It was deployed in the meantime",
  held: "It was held or pinned in the meantime",
  operation: "Another operation has begun in the meantime",
};
