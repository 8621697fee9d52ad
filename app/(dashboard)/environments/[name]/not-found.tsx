import type { ReactNode } from "react";
import { NotFound } from "@/components/shell/not-found";

export default function EnvironmentNotFound(): ReactNode {
  return (
    <NotFound title="There is no such environment">Check the link. It may also have been torn down long ago.</NotFound>
  );
}
