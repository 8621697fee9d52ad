/** The tabs of Settings. `name` is the address's `tab`, and the first is the default. */
export const sections = [
  { name: "inbox", label: "Inbox" },
  { name: "projects", label: "Projects" },
  { name: "checks", label: "Checks" },
  { name: "webhooks", label: "Webhooks" },
  { name: "tokens", label: "API tokens" },
] as const;
