"use client";
import { qualifiedName, uniqueName } from "@/lib/model/cluster-names";
import { useRunTests } from "./use-run-tests";
import { useQueryClient } from "@tanstack/react-query";
import { Bug, CopyPlus, Ellipsis, Eraser, FileDiff, Link2, RotateCw, ScrollText, Share2, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useDenial, useTeardownRefusal } from "@/components/access/use-rights";
import { environmentAddress, previewAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { useFullTitle } from "@/components/environment/environment-name";
import { useLifetimeActions } from "@/components/lifetime/use-lifetime";
import { announceError } from "@/components/problems/error-notice";
import { buttonStyle, type ButtonLook } from "@/components/ui/button-style";
import { copyText } from "@/components/ui/copy";
import { Menu, MenuItem, type MenuAction } from "@/components/ui/menu";
import type { Environment } from "@/lib/model/environment";
import { goPath } from "@/lib/model/go";
import { bugReport } from "./bug-report";
import { useQuickAction } from "./quick-action";
import { useDeployRefusal } from "./use-redeploy";
import { useSleepAction } from "./use-sleep";

/** All that can be done to one environment. A row's menu, the page's menu and the command palette list these. */
export function useEnvironmentActions(environment: Environment | undefined): MenuAction[] {
  const router = useRouter();
  const client = useQueryClient();
  const noTeardown = useTeardownRefusal(environment);
  const noReset = useDeployRefusal(environment, "reset");
  const noLogs = useDenial("logs", environment);
  const noShare = useDenial("share", environment);
  const noClone = useDeployRefusal(environment, "clone");
  const refusal = useDeployRefusal(environment);
  const { run } = useQuickAction();
  const lifetime = useLifetimeActions(environment);
  const sleep = useSleepAction(environment);
  const tests = useRunTests(environment);
  const [, confirmReset] = useDialogTarget("reset");
  const [, confirmTeardown] = useDialogTarget("teardown");
  const [, openShare] = useDialogTarget("share");
  const [, openClone] = useDialogTarget("clone");
  if (!environment || environment.status === "deleted") return [];

  const name = qualifiedName(environment);
  const copyLink = (): void => void copyText(location.origin + goPath(uniqueName(environment)), "the link");
  const copyReport = (): void =>
    void client.fetchQuery(queries.detail(offshoot, name)).then(
      (detail) => copyText(bugReport(detail, location.origin + environmentAddress(name)), "the details as Markdown"),
      (error) => announceError("Nothing was copied", error),
    );

  const teardown = {
    label: "Tear down…",
    icon: Trash2,
    danger: true,
    refusal: noTeardown,
    run: () => confirmTeardown(name),
  };
  if (!environment.managed) return [teardown];
  return [
    { label: "Preview changes", icon: FileDiff, refusal, run: () => router.push(previewAddress(name)) },
    { label: "Redeploy", icon: RotateCw, refusal, run: () => run({ type: "redeploy", environment }) },
    ...tests,
    sleep,
    ...lifetime,
    {
      label: "Logs",
      icon: ScrollText,
      refusal: noLogs,
      run: () => router.push(environmentAddress(name, { tab: "logs" })),
    },
    ...(environment.url ? [{ label: "Copy link", icon: Link2, run: copyLink }] : []),
    ...(environment.url && environment.access && environment.access !== "public"
      ? [{ label: "Share…", icon: Share2, refusal: noShare, run: () => openShare(name) }]
      : []),
    { label: "Clone…", icon: CopyPlus, refusal: noClone, run: () => openClone(name) },
    { label: "Copy for a bug report", icon: Bug, run: copyReport },
    { label: "Reset…", icon: Eraser, danger: true, refusal: noReset, run: () => confirmReset(name) },
    teardown,
  ];
}

function Items({ environment }: { environment: Environment }): ReactNode {
  return useEnvironmentActions(environment).map((action) => <MenuItem key={action.label} action={action} />);
}

export function ActionsMenu({ environment, look }: { environment: Environment; look: ButtonLook }): ReactNode {
  const fullTitle = useFullTitle();

  return (
    <Menu
      trigger={
        <button type="button" aria-label={`More actions for ${fullTitle(environment)}`} className={buttonStyle(look)}>
          <Ellipsis />
        </button>
      }
    >
      <Items environment={environment} />
    </Menu>
  );
}
