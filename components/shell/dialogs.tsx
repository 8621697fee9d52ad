"use client";
import type { ReactNode } from "react";
import { CloneHost } from "@/components/actions/clone-dialog";
import { ConfirmHost } from "@/components/actions/confirm-dialog";
import { ResetHost } from "@/components/actions/reset-dialog";
import { TeardownHost } from "@/components/actions/teardown-dialog";
import { BulkActionHost } from "@/components/bulk/action-dialog";
import { BrakeHost } from "@/components/lifetime/brake-dialog";
import { LifetimeDialogs } from "@/components/lifetime/lifetime-dialogs";
import { ShareHost } from "@/components/share/share-dialog";

/** The dialogs that an address can open on any page. */
export function Dialogs(): ReactNode {
  return (
    <>
      <LifetimeDialogs />
      <ShareHost />
      <BrakeHost />
      <ConfirmHost />
      <CloneHost />
      <ResetHost />
      <TeardownHost />
      <BulkActionHost />
    </>
  );
}
