/** Each may do all that those before it may. They are apart from rights.ts so that a page can load them without zod. */
export const roles = ["viewer", "developer", "operator", "admin"] as const;
