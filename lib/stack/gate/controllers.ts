/** What is known of the ingress controllers that have forward authentication. */
interface IngressController {
  /** The start of its annotations' keys. */
  prefix: string;
  /** The name that its own chart gives its IngressClass. */
  className: string;
  /** An IngressClass's `spec.controller`. */
  controller: string;
  /** Annotations whose value is a list, in which a branch may go on after the gate. */
  lists?: RegExp;
  /** Annotations with which a request can get past the gate, or the gate be told of another request. */
  bypasses?: RegExp;
}

const ingressControllers: IngressController[] = [
  {
    prefix: "traefik.ingress.kubernetes.io/",
    className: "traefik",
    controller: "traefik.io/ingress-controller",
    lists: /^router\.middlewares$/,
  },
  {
    prefix: "nginx.ingress.kubernetes.io/",
    className: "nginx",
    controller: "k8s.io/ingress-nginx",
    bypasses:
      /^(satisfy|ssl-passthrough|custom-http-errors|mirror-.*|.*-snippet|auth-(url|signin.*|method|cache-.*|proxy-set-headers|request-redirect))$/,
  },
];

/** Without this flag Traefik drops the route of a Service that has no pods. */
export const EMPTY_SERVICES = "--providers.kubernetesingress.allowEmptyServices=true";

function isAmong(key: string, group: "lists" | "bypasses"): boolean {
  return ingressControllers.some(
    (each) => key.startsWith(each.prefix) && each[group]?.test(key.slice(each.prefix.length)),
  );
}

export const isListAnnotation = (key: string): boolean => isAmong(key, "lists");

/** The known controllers that these annotations speak to. */
export function controllersOf(annotations: Record<string, string>): IngressController[] {
  return ingressControllers.filter(({ prefix }) => Object.keys(annotations).some((key) => key.startsWith(prefix)));
}

export function usualClasses(annotations: Record<string, string>): string[] {
  return controllersOf(annotations).map(({ className }) => className);
}

/** Whether a branch's annotation would undo those of the gate, which take the place of any with the same key. */
export function bypasses(key: string, gate: Record<string, string>): boolean {
  const isRead = controllersOf(gate).some(({ prefix }) => key.startsWith(prefix));
  return isRead && !Object.hasOwn(gate, key) && isAmong(key, "bypasses");
}
