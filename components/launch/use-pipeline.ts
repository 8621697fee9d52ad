import { useQuery } from "@tanstack/react-query";
import { offshoot } from "@/components/data/client";
import { worstPipeline } from "@/lib/model/component-words";
import type { Pipeline } from "@/lib/model/forge";
import type { Branch, ProjectInfo } from "@/lib/model/project";

/** A row has only what the server last heard. With `asks`, the forge is asked, and again until the commit is built. */
export function usePipeline(
  project: ProjectInfo | undefined,
  branch: Branch | undefined,
  asks: boolean,
): Pipeline | undefined {
  const name = project?.name ?? "";
  const all = (branch?.repositories ?? [branch]).map((each) => ({
    branch: branch?.name ?? "",
    commit: each?.commit ?? "",
  }));
  const { data } = useQuery({
    queryKey: ["pipeline", name, all],
    queryFn: async () => worstPipeline(await Promise.all(all.map((of) => offshoot.pipeline(name, of)))),
    enabled: asks && Boolean(project?.forge && branch),
    staleTime: 5000,
    refetchInterval: ({ state }) => state.data?.state !== "built" && (state.data?.state === "building" ? 5000 : 30_000),
  });
  return data ?? branch?.pipeline;
}
