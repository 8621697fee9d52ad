import type { ComponentType } from "react";
import { InboxSection } from "./inbox";
import { TokensSection } from "./tokens";
import { WebhooksSection } from "./webhooks";

/** The tabs of Settings. `name` is the address's `tab`, and the first is the default. */
export const sections: { name: string; label: string; Panel: ComponentType }[] = [
  { name: "inbox", label: "Inbox", Panel: InboxSection },
  { name: "webhooks", label: "Webhooks", Panel: WebhooksSection },
  { name: "tokens", label: "API tokens", Panel: TokensSection },
];
