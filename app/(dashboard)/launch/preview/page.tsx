import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import type { SearchParams } from "@/app/first-paint";
import { PreviewScreen } from "@/components/preview/preview-screen";

export default async function LaunchPreviewPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const { project, branch } = await searchParams;
  if (!project || !branch) redirect("/launch");
  return <PreviewScreen />;
}
