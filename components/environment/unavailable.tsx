"use client";
import { TriangleAlert } from "lucide-react";
import { useRouter } from "next/navigation";
import { useEffect, useRef, type ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { Button } from "@/components/ui/button";
import { Empty } from "@/components/ui/empty";
import { PageTitle } from "@/components/ui/page-title";
import { Prose } from "@/components/ui/prose";

/** An environment that could not be read. It tries again by itself when the connection comes back. */
export function Unavailable({ name, message, fix }: { name: string; message: string; fix: string }): ReactNode {
  const router = useRouter();
  const { connection, clusters = [] } = useOverview();
  const connected = connection.connected && clusters.every((cluster) => cluster.connected);
  const wasConnected = useRef(connected);
  useEffect(() => {
    if (connected && !wasConnected.current) router.refresh();
    wasConnected.current = connected;
  }, [connected, router]);
  return (
    <Empty
      whole
      icon={TriangleAlert}
      title={`${name} cannot be shown`}
      actions={<Button onClick={() => router.refresh()}>Try again</Button>}
    >
      <PageTitle title={name} />
      <p>
        <Prose>{`${message} ${fix}`}</Prose>
      </p>
    </Empty>
  );
}
