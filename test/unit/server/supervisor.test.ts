import { expect, test, vi } from "vitest";
import { unopenedCluster } from "@/lib/kube/cluster";
import type { Operation } from "@/lib/model/operation";
import type { Result } from "@/lib/model/request";
import type { Context } from "@/lib/operations/context";
import { ServerSupervisor } from "@/lib/operations/runner/supervisor";
import { Store } from "@/lib/store/store";

test("a server follows a hundred slow rollouts at most, and every operation that needs its follower", async () => {
  const cluster = unopenedCluster(new Error("Nothing is sent."));
  const { signal } = new AbortController();
  const supervisor = new ServerSupervisor({ cluster, store: new Store(cluster, "control") }, signal, () => undefined);
  const caller = { actor: { name: "ada" }, signal, report: () => undefined } as unknown as Context;
  const ends: ((result: Result) => void)[] = [];
  const isFollowed = async (type: Operation["type"]): Promise<boolean> => {
    const before = ends.length;
    const until = (wait: string) =>
      new Promise<Result>((end) => (wait === "ready" ? ends.push(end) : end({} as Result)));
    await supervisor.admit(caller, async () => ({ operation: { type } as Operation, until }));
    return ends.length > before;
  };

  for (let launch = 0; launch < 100; launch++) expect(await isFollowed("deploy")).toBe(true);
  expect(await isFollowed("deploy")).toBe(false);
  expect(await isFollowed("clone")).toBe(true);
  for (const end of ends) end({} as Result);
  await vi.waitFor(async () => expect(await isFollowed("deploy")).toBe(true), 30_000);
});
