import { z } from "zod";
import { ObjectRef } from "@/lib/model/plan";

/** A Secret or ConfigMap that a controller is to make or fill, because an object of the manifests asks it to. */
export const Promised = z.object({
  kind: z.string(),
  name: z.string(),
  /** The controller, such as `cert-manager`. */
  by: z.string(),
  /** The object that asks, such as `Ingress/web`. */
  for: z.string(),
});
export type Promised = z.infer<typeof Promised>;

/** An object of the current revision that a rollout waits for. It is stored in the environment's record. */
export const Tracked = ObjectRef.extend({
  /** Both as the apply left them. An older copy in a cache says nothing about this revision. */
  uid: z.string(),
  generation: z.number().int().optional(),
  file: z.string().optional(),
  line: z.number().int().optional(),
  /** The lines of the fields that `citedFields` names, by their formatted path. */
  lines: z.record(z.string(), z.number().int()).optional(),
  /** The parameters that filled any of those fields. */
  parameters: z.record(z.string(), z.array(z.string())).optional(),
  /** How a Job ended, which outlasts its removal by `ttlSecondsAfterFinished`. */
  finished: z.enum(["succeeded", "failed"]).optional(),
  /** A Job that the cluster removes by itself once it has ended. */
  expires: z.boolean().optional(),
  /** How many pods its manifest asks for. */
  replicas: z.number().int().optional(),
  /** The Secrets and ConfigMaps of its pods that a controller has yet to create. */
  promised: z.array(Promised).optional(),
  /** False if its manifest says not to wait for it. */
  wait: z.boolean().optional(),
});
export type Tracked = z.infer<typeof Tracked>;
export type JobEnd = NonNullable<Tracked["finished"]>;

export const RolloutPolicy = z.object({
  timeoutMs: z.number(),
  failFast: z.boolean(),
  /** 0 means that a missing image fails the deploy at once. */
  waitForImageMs: z.number(),
});
export type RolloutPolicy = z.infer<typeof RolloutPolicy>;
