import type { ActivityList, ActivityQuery } from "./activity";
import type { ExpiryOverview, ExtendRequest, Lifetime, PassRequest, PassResult } from "./expiry";
import type { HoldRequest, ReleaseRequest } from "./hold";

/** The part of `Offshoot` that concerns how long environments live, and what was done to them. */
export interface ExpiryService {
  extend(name: string, request?: ExtendRequest): Promise<Lifetime>;
  hold(name: string, request: HoldRequest): Promise<Lifetime>;
  release(name: string, request?: ReleaseRequest): Promise<Lifetime>;
  expiry(): Promise<ExpiryOverview>;
  /** Failures of single environments are in the result. */
  expiryPass(request?: PassRequest): Promise<PassResult>;
  /** The environments go at the next pass. Throws `stale-brake` unless they are still the reviewed ones. */
  approveBrake(digest: string): Promise<void>;
  activity(query: ActivityQuery): Promise<ActivityList>;
}
