import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { withData } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { queries } from "@/components/data/queries";
import { Unavailable } from "@/components/environment/unavailable";
import { UnmanagedGone } from "@/components/environment/unmanaged-gone";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";

export type Params = Promise<{ name: string }>;

/** Next hides a thrown error's message from the browser, so one that has a cause and a fix is rendered instead. */
export async function withEnvironment(
  params: Params,
  render: (environment: EnvironmentDetail) => ReactNode | Promise<ReactNode>,
): Promise<ReactNode> {
  const offshoot = await signedIn();
  const { name } = await params;
  const found = await offshoot.status(name).catch(toOffshootError);
  if (!(found instanceof Error)) return render(found);
  if (found.class === "not-found" && originOf(name) !== "managed") {
    const [teardown] = (await offshoot.activity({ environment: name, action: "teardown", limit: 1 })).items;
    if (teardown) {
      const { project, branch } = teardown;
      return withData(<UnmanagedGone environment={{ name, project, branch }} />, async (cache) =>
        cache.setQueryData(queries.lastTeardown(offshoot, name).queryKey, teardown),
      );
    }
  }
  if (found.class === "not-found" || found.class === "invalid") notFound();
  return <Unavailable name={name} message={found.message} fix={found.fix} />;
}
