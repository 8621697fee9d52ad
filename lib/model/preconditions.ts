import { z } from "zod";

/** What the caller saw of an environment. A field that is left out is not compared. */
export const Preconditions = z.strictObject({
  id: z.string().nullable().optional().describe("The environment's `id`. Null: there is none of this name yet"),
  revision: z.number().int().optional(),
  commit: z.string().nullable().optional(),
  hold: z.string().nullable().optional().describe("The `since` of the one hold that may stand. Null: none may"),
  pin: z.string().nullable().optional().describe("The `since` of the one pin that may stand. Null: none may"),
  operation: z.string().optional().describe("The `id` of the newest operation"),
});
export type Preconditions = z.infer<typeof Preconditions>;

/** The part that every request to change an environment has. */
export const ConditionalRequest = z.strictObject({
  preconditions: Preconditions.optional().describe("If one of these is no longer so, nothing is done: 409"),
});
export type ConditionalRequest = z.infer<typeof ConditionalRequest>;
