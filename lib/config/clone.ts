import { NonBlank, section } from "./fields";

/** The top-level `clone`. */
export const CloneConfig = section({
  image: NonBlank.default("docker.io/library/busybox:1.37").describe(
    "The image of the pods that copy volumes. It needs what BusyBox has: sh, tar, find, stat, awk and xargs.",
  ),
}).prefault({});
