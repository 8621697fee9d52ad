import type { AddressCheck } from "@/lib/model/checks";
import { problem } from "@/lib/model/problem";
import type { CheckAnswer, RolloutChecks } from "@/lib/rollout/checks";
import { hasWantedStatus, type Reply } from "./request";

/** Turns what the app or the network said into one short line without secrets. */
export type Quote = (text: string) => string;

/** How Traefik, ingress-nginx, HAProxy and Envoy word a request that no route matches. Envoy's has no body. */
const NO_ROUTE = /^(404 page not found|default backend - 404|)$|<center>nginx<\/center>/;
/** How they word a route whose Service has no pod that answers. */
const NO_BACKEND =
  /^(no available server|Service Unavailable|Gateway Timeout|no healthy upstream|upstream connect error.*)$|<center>nginx<\/center>/;

const DNS_CODES = /^(ENOTFOUND|EAI_\w+)$/;
const CERTIFICATE_CODES = /CERT|^UNABLE_TO_|^ERR_(TLS|SSL)_/;
const TIMEOUT_CODES = /^(TimeoutError|ETIMEDOUT|UND_ERR_\w+_TIMEOUT)$/;

/** Only `evidence` quotes the app. The rest goes to the list and the forge, which more people read than logs. */
function failed(code: string, detail: string, message: string, fix: string, evidence: string[] = []): CheckAnswer {
  return { detail, problems: [problem({ code, message, fix, evidence: evidence.filter(Boolean) })] };
}

function unanswered({ url, code, message }: Reply & { type: "error" }, quote: Quote): CheckAnswer {
  const evidence = [quote(message)];
  if (DNS_CODES.test(code)) {
    const fix =
      "Point it, or a wildcard for its domain, at the ingress controller. It must resolve where Offshoot runs.";
    return failed("check-dns", "has no DNS record", `DNS has no address for ${url.hostname}.`, fix, evidence);
  }
  if (CERTIFICATE_CODES.test(code)) {
    const fix =
      "Give the Ingress a valid certificate for this host under `tls`. For an authority of your own, set NODE_EXTRA_CA_CERTS where Offshoot runs.";
    const cause = `The certificate of ${url.host} is not accepted (${code}).`;
    return failed("check-certificate", "has no valid certificate", cause, fix, evidence);
  }
  const fix =
    "Check that the host leads to the ingress controller, that Offshoot may reach it, and that the app's log shows the request.";
  const cause = TIMEOUT_CODES.test(code) ? "does not answer in time" : `cannot be reached (${code})`;
  return failed("check-unreachable", "does not answer", `${url.host} ${cause}.`, fix, evidence);
}

/** Whether a check has passed, and if not, which part of the way to the app is the cause. */
export function diagnoseReply(checks: RolloutChecks, check: AddressCheck, reply: Reply, quote: Quote): CheckAnswer {
  if (reply.type === "error") return unanswered(reply, quote);
  const asked = checks.address + check.path;
  const { status } = reply;
  const detail = `answers ${status}`;
  if (reply.type === "gate") {
    const fix = "Check that the gate's server works on this cluster and control namespace, and that the clocks agree.";
    const evidence = [`Its reason: ${quote(reply.reason)}`];
    return failed("check-gate", "is refused by the gate", `The gate refuses the check of ${asked}.`, fix, evidence);
  }
  if (reply.type === "redirect") {
    const where = reply.endless ? "without end" : "to an address that is not this environment's, which is not followed";
    const fix = `Check a path that needs no sign-in, or expect the redirect with \`status: ${status}\`.`;
    const evidence = [`Location: ${quote(reply.location.replace(/[?#].*/s, ""))}`];
    return failed("check-redirect", detail, `${asked} redirects ${where}.`, fix, evidence);
  }

  const body = reply.body.trim();
  const isWanted = hasWantedStatus(check, status);
  if (isWanted && reply.body.includes(check.contains ?? "")) return { detail, problems: [] };
  const evidence = [
    reply.url.href === new URL(asked).href ? "" : `Redirected to ${quote(reply.url.href)}`,
    quote(body),
  ];
  if (!isWanted && status === 404 && NO_ROUTE.test(body)) {
    const message = `The ingress controller answers 404 for ${asked}, so the request does not reach the app.`;
    const fix =
      checks.routes.length === 0
        ? `No Ingress or route of this environment has the host ${reply.url.hostname}. Add one, with \${HOST} as its host.`
        : "Check the Ingress's paths, annotations and Service. If the app words its own 404 just so, correct the check's path.";
    return failed("check-no-route", detail, message, fix, evidence);
  }
  if (!isWanted && (status === 502 || (status > 502 && NO_BACKEND.test(body)))) {
    const message = `${asked} answers ${status}: the ingress controller gets no answer from the app.`;
    const fix =
      "Check that the Service selects the pods, that its targetPort is the port that the app listens on, and that the app listens on 0.0.0.0.";
    return failed("check-bad-gateway", detail, message, fix, evidence);
  }
  const fix = "Look at the app's log. If this answer is right, correct the project's `checks`.";
  if (!isWanted) {
    const message = `The app answers ${status} at ${asked}, and the check expects ${check.status ?? "2xx"}.`;
    return failed("check-failed", detail, message, fix, evidence);
  }
  const lacking = `without ${JSON.stringify(check.contains)}`;
  return failed("check-failed", `${detail} ${lacking}`, `The app answers at ${asked} ${lacking}.`, fix, evidence);
}
