import type { ComponentType } from "react";
import { ChecksSection } from "./checks";
import { InboxSection } from "./inbox";
import { ProjectsSection } from "./projects";
import { TokensSection } from "./tokens";
import { WebhooksSection } from "./webhooks";

/** The tabs of Settings. `name` is the address's `tab`, and the first is the default. */
export const sections: { name: string; label: string; Panel: ComponentType }[] = [
  { name: "inbox", label: "Inbox", Panel: InboxSection },
  { name: "projects", label: "Projects", Panel: ProjectsSection },
  { name: "checks", label: "Checks", Panel: ChecksSection },
  { name: "webhooks", label: "Webhooks", Panel: WebhooksSection },
  { name: "tokens", label: "API tokens", Panel: TokensSection },
];
