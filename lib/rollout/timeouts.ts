const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** How long the rules wait for each thing, in milliseconds. docs/rollout-problems.md states these. */
export const timeouts = {
  /** The cluster writes times in whole seconds, so the first of these may already be over. */
  staysUp: 6 * SECOND,
  /** A container that lasted longer than this before it exited is not taken to be in a loop. */
  shortRun: 2 * MINUTE,
  /** For a cause that may heal. An autoscaler looks every 10 s. */
  grace: 30 * SECOND,
  /** For a warning of the kubelet's that no rule knows, and a provisioner that has not answered. */
  longGrace: MINUTE,
  /** For an init container that polls to see that what it polls for is ready. */
  initWaits: 10 * SECOND,
  /** For a controller to write the first status of a custom object. */
  firstStatus: 15 * SECOND,
  /** For an operator to react to a change, where its status does not say which generation it is about. */
  reaction: 5 * SECOND,
  /** Between two tries at an image that is waited for. */
  imageRetry: 10 * SECOND,
  /** The kubelet's longest back-off, and time for the try after it. */
  longestBackOff: 5.5 * MINUTE,
} as const;
