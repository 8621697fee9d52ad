"use client";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import { useState, type ReactNode } from "react";
import type { Overview } from "@/lib/model/overview";
import { LiveProvider } from "./live";

function newClient(): QueryClient {
  // A failure is shown at once, and asked again when the stream is back. The server may be on this machine, so the
  // browser's idea of being offline does not count.
  return new QueryClient({
    defaultOptions: {
      queries: { staleTime: 30_000, retry: false, networkMode: "always" },
      mutations: { networkMode: "always" },
    },
  });
}

export function Providers({ overview, children }: { overview: Overview; children: ReactNode }): ReactNode {
  const [client] = useState(newClient);
  return (
    <NuqsAdapter>
      <QueryClientProvider client={client}>
        <LiveProvider overview={overview}>{children}</LiveProvider>
      </QueryClientProvider>
    </NuqsAdapter>
  );
}
