import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { namedBy, withEnvironment, type Params } from "@/app/(dashboard)/environments/[name]/with-environment";
import { PAGE_HEADER } from "@/app/api/auth/session-cookie";
import { withData } from "@/app/first-paint";
import { OPENED_HEADER } from "@/app/go/opening";
import { signedIn } from "@/app/session";
import { environmentAddress } from "@/components/data/addresses";
import { queries } from "@/components/data/queries";
import { enter } from "@/components/go/enter";
import { GoScreen } from "@/components/go/go-screen";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment, EnvironmentDetail } from "@/lib/model/environment";
import { destinationOf, isReachable } from "@/lib/model/go";

export default async function GoPage({ params }: { params: Params }): Promise<ReactNode> {
  const offshoot = await signedIn();
  const request = await headers();
  const link = request.get(PAGE_HEADER) ?? "";
  const opened = request.has(OPENED_HEADER);
  const named = await namedBy(params);
  // If this fails, the page tries again and shows why.
  const entered =
    opened &&
    (await enter(offshoot, qualifiedName(named)).then(
      () => true,
      () => false,
    ));
  // Browsers hold a form's redirects to the policy of its page, and the sign-in page allows no other site.
  const followsForm = /\/sign-in(\?|$)/.test(request.get("referer") ?? "");

  // An application may well answer while its cluster's API server does not.
  function leadOn(row: Environment): never {
    const isUp = opened && !followsForm && row.status === "ready";
    redirect((isUp && destinationOf({ url: row.url, links: {} }, link)) || environmentAddress(qualifiedName(row)));
  }
  function show(environment: EnvironmentDetail): Promise<ReactNode> {
    const destination = destinationOf(environment, link);
    // A viewer may not wake it from here, and the gate wakes it for whomever it admits.
    const gateWakes = !entered && environment.status === "sleeping" && environment.access === "team";
    if (opened && destination && (gateWakes || isReachable(environment, link)) && !followsForm) redirect(destination);
    return withData(<GoScreen first={environment} link={link} entered={entered} />, async (cache) =>
      cache.setQueryData(queries.detail(offshoot, qualifiedName(environment)).queryKey, environment),
    );
  }
  return withEnvironment(named, show, leadOn);
}
