import { runtime } from "@/lib/server/runtime";

export const dynamic = "force-dynamic";

export function GET(): Response {
  return runtime().readiness();
}
