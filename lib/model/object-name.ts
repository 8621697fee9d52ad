const shortKinds = new Map(
  Object.entries({
    deploy: "deployment",
    sts: "statefulset",
    ds: "daemonset",
    cj: "cronjob",
    po: "pod",
    svc: "service",
  }),
);

/** Reads `web`, `Deployment/web`, or what kubectl would take, such as `deploy/web`. The kind is in lower case. */
export function parseObjectName(text: string): { kind: string | undefined; name: string } {
  const [name = "", written] = text.toLowerCase().split("/").reverse();
  return { name, kind: written && (shortKinds.get(written) ?? written.replace(/s?(\..*)?$/, "")) };
}
