import { whyNowhere } from "@/lib/model/access";
import type { Overview } from "@/lib/model/overview";

/** The tabs of Settings. `name` is the address's `tab`, and the first is the default. */
const sections = [
  { name: "inbox", label: "Inbox", permission: "read" },
  { name: "projects", label: "Projects", permission: "administer" },
  { name: "clusters", label: "Clusters", permission: "read" },
  { name: "checks", label: "Checks", permission: "administer" },
  { name: "webhooks", label: "Webhooks", permission: "read" },
  { name: "tokens", label: "API tokens", permission: "tokens" },
  { name: "logins", label: "Command line", permission: "read" },
] as const;

/** The sections that are offered. A link to another still opens it, and it then says who may see it. */
export function sectionsFor({ rights, clusters }: Overview, current?: string | null): (typeof sections)[number][] {
  return sections
    .filter(({ name }) => name !== "clusters" || clusters)
    .filter(({ name, permission }) => name === current || !whyNowhere(rights, permission));
}
