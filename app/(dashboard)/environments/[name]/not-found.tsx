"use client";
import Link from "next/link";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { activityAddress } from "@/components/data/addresses";
import { NotFound } from "@/components/shell/not-found";

export default function EnvironmentNotFound(): ReactNode {
  const { name } = useParams<{ name: string }>();
  return (
    <NotFound title="There is no such environment">
      Check the link. If it was torn down over a month ago,{" "}
      <Link href={activityAddress(name)} className="link">
        its activity
      </Link>{" "}
      may still say by whom.
    </NotFound>
  );
}
