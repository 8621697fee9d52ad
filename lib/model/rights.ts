import { z } from "zod";
import { roles } from "./roles";

export const Role = z.enum(roles);
export type Role = z.infer<typeof Role>;

/** What one caller has been given. The server decides by it, and the dashboard explains by it. */
export const Rights = z.object({
  name: z.string(),
  /** Stays the same when the name changes. */
  id: z.string(),
  /** The role in every project, and over what belongs to none. */
  role: Role.nullable(),
  /** Roles in single projects. */
  projects: z.record(z.string(), Role),
  /** The projects whose forge knows the caller by `name`, so that their requests' environments are their own. */
  authorIn: z.array(z.string()),
  /** The identity provider left the caller's groups out, so the roles that those would give are missing. */
  groupsOmitted: z.boolean().optional(),
});
export type Rights = z.infer<typeof Rights>;
