import { useQueryStates, type inferParserType, type SetValues } from "nuqs";
import { pageSearch } from "./tabs";

type PageSearch = inferParserType<typeof pageSearch>;

const cleared = {
  object: null,
  workload: null,
  pod: null,
  container: null,
  previous: null,
  find: null,
  from: null,
  to: null,
};

export function usePageSearch(): {
  search: PageSearch;
  change: SetValues<typeof pageSearch>;
  /** Goes to a tab, with nothing left over from the last one. */
  open: (search: Partial<PageSearch> & Pick<PageSearch, "tab">) => void;
} {
  const [search, change] = useQueryStates(pageSearch, { history: "push" });
  return { search, change, open: (next) => void change({ ...cleared, ...next }) };
}
