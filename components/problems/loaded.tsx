import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Loading } from "@/components/ui/loading";
import { ErrorNotice } from "./error-notice";

interface Props<Data> {
  query: UseQueryResult<Data>;
  /** The text that is shown while loading. */
  doing: string;
  children: (data: Data) => ReactNode;
}

/** A query's loading and failed states. What was loaded once stays on screen through a failed refresh. */
export function Loaded<Data>({ query, doing, children }: Props<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading>{doing}</Loading>;
  return (
    <div className="in-[.card]:p-3">
      <ErrorNotice error={query.error} retry={query.refetch} />
    </div>
  );
}
