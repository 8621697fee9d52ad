import type { Projects } from "@/lib/config/projects";
import { fetchFailure } from "@/lib/model/error";
import type { Check } from "@/lib/model/setup";
import { check, skipped, warned } from "./check";

const TIMEOUT_MS = 5000;
/** Names that are reserved for examples, and those of one machine. No team is at one, so none is asked. */
const NOT_PUBLIC = /(^|\.)(example(\.com|\.net|\.org)?|localhost)$|^127\.[\d.]+$|^\[::1\]$/;

/** These only warn, since the server may have no route to an address that people do reach. */
function checkAddress(title: string, url: URL, record: string, isOwn: boolean): Promise<Check> {
  return check("configuration", title, async () => {
    if (NOT_PUBLIC.test(url.hostname)) return skipped(`${record} is not a name at which a team can reach it.`);
    try {
      const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
      await response.body?.cancel();
      if (response.headers.has("x-offshoot-gate")) return `${record} answers, and asks the gate.`;
      if (response.ok || !isOwn) return `${record} answers.`;
      const fix = "Start the server. If it runs, check the class of its Ingress, or the proxy in front of it.";
      return warned({ code: "not-served", message: `${url.href} answers with ${response.status}.`, fix });
    } catch (error) {
      return warned({
        code: "address-unreachable",
        message: `${record} cannot be reached from here: ${fetchFailure(error)}.`,
        fix: `Point a DNS record for ${record} at the ingress controller, and give that a certificate for the name. For a private authority, set the chart's caBundle or NODE_EXTRA_CA_CERTS.`,
      });
    }
  });
}

/** For a team's server: whether its own address and its environments' resolve, and have a certificate. */
export function checkAddresses(projects: Projects): Promise<Check>[] {
  const own = projects.settings.signIn && URL.parse("/healthz", process.env.OFFSHOOT_URL?.trim());
  if (!own || NOT_PUBLIC.test(own.hostname)) return [];
  const domains = projects
    .all()
    .flatMap(({ url }) => /^https?:\/\/(?:[\w-]*\$\{\w+\})+[\w-]*\.[\w.:-]+(?=\/|$)/.exec(url ?? "")?.[0] ?? [])
    .flatMap((origin) => URL.parse(origin.replace(/\/\/[^.]+/, "//offshoot-doctor"))?.href ?? []);
  return [
    checkAddress("Address", own, own.hostname, true),
    ...[...new Set(domains)].map((address) => {
      const record = new URL(address).hostname.replace(/^[^.]+/, "*");
      return checkAddress(`Domain ${record.slice(2)}`, new URL(address), record, false);
    }),
  ];
}
