import { NonBlank, section } from "./fields";

/** The top-level `clone`. */
export const CloneConfig = section({
  image: NonBlank.default("docker.io/library/busybox:1.37").describe(
    "The image of the pods that copy volumes. By default busybox:1.37. It needs sh, tar, find, stat, awk and xargs.",
  ),
}).prefault({});
