"use client";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Empty } from "@/components/ui/empty";
import { PageTitle } from "@/components/ui/page-title";

export default function ErrorPage({ error }: { error: Error & { digest?: string } }): ReactNode {
  return (
    <main className="pt-[12dvh]">
      <PageTitle title="Error" />
      <Empty
        whole
        icon={TriangleAlert}
        title="This page could not be shown"
        actions={
          <>
            <Button onClick={() => location.assign(location.origin)}>All environments</Button>
            <Button look="primary" onClick={() => location.reload()}>
              Reload
            </Button>
          </>
        }
      >
        <p>Deploys and teardowns that had started carry on. If a reload does not help, report it with this:</p>
        <code className="block text-xs">
          {error.digest ? `Digest ${error.digest} in the server’s log` : error.message}
        </code>
      </Empty>
    </main>
  );
}
