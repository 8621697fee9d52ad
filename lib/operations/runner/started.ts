import type { Operation } from "@/lib/model/operation";
import type { Result, Wait } from "@/lib/model/request";

/** An operation whose intent is stored. Its writes go on by themselves. */
export interface Started {
  operation: Operation;
  until(wait: Wait): Promise<Result>;
  /** Resolves if its writes come to wait for an image, which may take until the next deploy. */
  waiting?: Promise<void>;
}
