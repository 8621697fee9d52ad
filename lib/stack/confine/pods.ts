import { traitsOf } from "@/lib/kube/kinds";
import type { KubeObject } from "@/lib/kube/object";
import { formatPath, mapAt, type Path } from "@/lib/kube/path";
import { unlessPermitted, type ConfinementRule } from "./confinement";
import { mapsWhere, valuesAt, type FieldMatch } from "./walk";

interface Check {
  /** `both` is the pod's spec and each container, which have the same `securityContext` fields. */
  of: "pod" | "container" | "both";
  field: string;
  /** Besides these, a field may be left out, empty, false or 0. */
  safe?: RegExp;
}

const oneOf = (words: string): RegExp => new RegExp(`^(${words.trim().replaceAll(".", "\\.").replace(/\s+/g, "|")})$`);

const capabilities = oneOf(`
  AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT`);
const sysctls = oneOf(`
  kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_local_reserved_ports
  net.ipv4.ip_unprivileged_port_start net.ipv4.ping_group_range net.ipv4.tcp_syncookies net.ipv4.tcp_fin_timeout
  net.ipv4.tcp_keepalive_time net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes
  net.ipv4.tcp_rmem net.ipv4.tcp_wmem`);
const profiles = oneOf("RuntimeDefault Localhost");
const handlers = ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];

/** The controls of the Pod Security Standards' `baseline`, as of Kubernetes 1.34, and the priority that evicts others. */
const controls = {
  privileged: [{ of: "container", field: "securityContext.privileged" }],
  hostPath: [{ of: "pod", field: "volumes.*.hostPath" }],
  hostNetwork: [{ of: "pod", field: "hostNetwork" }],
  hostPID: [{ of: "pod", field: "hostPID" }],
  hostIPC: [{ of: "pod", field: "hostIPC" }],
  hostPort: [{ of: "container", field: "ports.*.hostPort" }],
  hostProcess: [{ of: "both", field: "securityContext.windowsOptions.hostProcess" }],
  probeHost: handlers.flatMap((handler) =>
    ["httpGet", "tcpSocket"].map((how): Check => ({ of: "container", field: `${handler}.${how}.host` })),
  ),
  capabilities: [{ of: "container", field: "securityContext.capabilities.add.*", safe: capabilities }],
  appArmor: [{ of: "both", field: "securityContext.appArmorProfile.type", safe: profiles }],
  seccomp: [{ of: "both", field: "securityContext.seccompProfile.type", safe: profiles }],
  seLinux: [
    { of: "both", field: "securityContext.seLinuxOptions.type", safe: /^container(_init|_kvm|_engine)?_t$/ },
    { of: "both", field: "securityContext.seLinuxOptions.user" },
    { of: "both", field: "securityContext.seLinuxOptions.role" },
  ],
  procMount: [{ of: "container", field: "securityContext.procMount", safe: /^Default$/ }],
  sysctls: [{ of: "pod", field: "securityContext.sysctls.*.name", safe: sysctls }],
  systemPriority: [{ of: "pod", field: "priorityClassName", safe: /^(?!system-)/ }],
} satisfies Record<string, Check[]>;

export const podControls = Object.keys(controls);

const checks = Object.entries<Check[]>(controls).flatMap(([control, list]) =>
  list.map((check) => ({ ...check, control })),
);

/** A custom kind may hold a pod's spec anywhere. */
export function podSpecsOf(object: KubeObject): Path[] {
  const template = traitsOf(object).podTemplate;
  if (template) return [[...template, "spec"]];
  return mapsWhere(object, (map) => Array.isArray(map.containers)).map(({ path }) => path);
}

/** AppArmor's older form, which the kubelet still reads. */
function appArmorAnnotations(object: KubeObject, spec: Path): FieldMatch[] {
  const at = [...spec.slice(0, -1), "metadata", "annotations"];
  return Object.entries(mapAt(object, at) ?? {})
    .filter(([key]) => key.startsWith("container.apparmor.security.beta.kubernetes.io/"))
    .filter(([, value]) => value && !/^(runtime\/default$|localhost\/)/.test(String(value)))
    .map(([key, value]) => ({ path: [...at, key], value }));
}

type Breach = FieldMatch & { control: string };

function breaches(object: KubeObject, spec: Path): Breach[] {
  const container = ["initContainers", "containers", "ephemeralContainers"].flatMap((list) =>
    valuesAt(object, `${list}.*`, spec),
  );
  const pod = [{ path: spec, value: mapAt(object, spec) }];
  const places = { pod, container, both: [...pod, ...container] };
  const found: Breach[] = [];
  for (const { control, of, field, safe } of checks) {
    for (const place of places[of]) {
      for (const { path, value } of valuesAt(place.value, field)) {
        if (value && !safe?.test(String(value))) found.push({ path: [...place.path, ...path], value, control });
      }
    }
  }
  return [...found, ...appArmorAnnotations(object, spec).map((breach) => ({ ...breach, control: "appArmor" }))];
}

export const pods: ConfinementRule = ({ object }, confinement) =>
  podSpecsOf(object).flatMap((spec) =>
    breaches(object, spec).flatMap(({ path, value, control }) => {
      const field = formatPath(path.slice(path[spec.length - 1] === "spec" ? spec.length : spec.length - 1));
      const setting = typeof value === "object" ? field : `${field} to ${String(value)}`;
      const why =
        control === "systemPriority" ? "lets it evict any other pod" : "the Pod Security baseline does not permit";
      const does = `sets ${setting}, which ${why}`;
      return unlessPermitted(confinement, "podSecurity", control, { path, does, instead: "Remove it" });
    }),
  );
