import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { offshoot } from "@/components/data/client";
import { reviewAll, type BulkType, type Reviewed } from "@/lib/model/bulk";

interface Reviewing {
  /** The items that have been reviewed so far. */
  items: Reviewed[];
  complete: boolean;
  error: unknown;
  retry: () => unknown;
}

/** One review, which never changes once it is complete: what was seen is what is confirmed. */
export function useReview(type: BulkType, names: string[]): Reviewing {
  const [soFar, setSoFar] = useState<Reviewed[]>([]);
  const { data, error, refetch } = useQuery({
    queryKey: ["review", useId(), type, names],
    async queryFn({ signal }) {
      let items: Reviewed[] = [];
      for await (const batch of reviewAll(offshoot, type, names)) {
        signal.throwIfAborted();
        setSoFar((items = [...items, ...batch]));
      }
      return items;
    },
    gcTime: 0,
    staleTime: "static",
  });
  return { items: data ?? soFar, complete: data !== undefined, error, retry: refetch };
}
