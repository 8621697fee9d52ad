import { createHmac } from "node:crypto";
import { hostname } from "node:os";
// eslint-disable-next-line no-restricted-imports -- next-auth writes the cookie, and this module of it needs no Next.
import { decode } from "next-auth/jwt";
import type { Logger } from "pino";
import { Credentials, RECHECK_MS } from "@/lib/access/credentials";
import { Ledger } from "@/lib/access/ledger";
import { localActor } from "@/lib/access/local-actor";
import { claimLogin } from "@/lib/access/logins";
import { openSession, Session } from "@/lib/access/person";
import { personFromClaims, personFromGitHub } from "@/lib/access/profiles";
import { clientSecretOf, endpointsOf, type Endpoints } from "@/lib/access/provider";
import { sha256 } from "@/lib/access/tokens";
import { recordActivity } from "@/lib/operations/activity";
import type { Installation } from "@/lib/operations/context";
import { hasAnyRole } from "@/lib/model/access";
import { parseDuration } from "@/lib/model/duration";
import { EnvironmentAgent } from "@/lib/network/agents";
import type { SignInConfig } from "@/lib/config/access";
import { loggable } from "@/lib/service/log";
import type { Authentication, Provider } from "@/lib/server/runtime";
import type { Site } from "@/lib/service/site";

const LINK_SESSION_SECONDS = 7 * 24 * 60 * 60;
/**
 * How long the provider's answer is cached: long enough that anonymous callers cannot make the server flood it, and
 * short enough that the sign-in page knows when it is down.
 */
const DISCOVERY_MS = 2000;

/** The secret comes from the cluster's key, so a session survives a restart and holds on every server of one address. */
async function cookiesOf(
  { store }: Installation,
  { signIn, origin }: Site,
  port: number,
): Promise<Authentication["cookies"]> {
  const provider = signIn ? ` ${signIn.type} ${signIn.url} ${signIn.clientId}` : "";
  const hmac = createHmac("sha256", await store.key());
  const secure = origin?.startsWith("https:") ?? false;
  return {
    secret: hmac.update(`session ${origin ?? `${hostname()} ${port}`}${provider}`).digest("hex"),
    // Browsers share cookies between ports. `__Host-` keeps an environment on a sibling host from planting one.
    prefix: secure ? "__Host-offshoot" : `offshoot-${origin ? new URL(origin).port || 80 : port}`,
    secure,
    seconds: signIn ? Math.ceil(parseDuration(signIn.session) / 1000) : LINK_SESSION_SECONDS,
  };
}

/** next-auth cuts a long session into numbered cookies. */
function sessionToken(cookieHeader: string, name: string): string {
  const sent = new Map(cookieHeader.split(";").map((pair) => pair.trim().split("=", 2) as [string, string]));
  return sent.get(name) ?? [0, 1, 2, 3].map((part) => sent.get(`${name}.${part}`) ?? "").join("");
}

function providerOf({ projects, clock }: Installation, signIn: SignInConfig, origin: string, log: Logger): Provider {
  let found: { endpoints: Promise<Endpoints>; until: number } | undefined;
  return {
    type: signIn.type,
    name: signIn.name,
    clientId: signIn.clientId,
    clientSecret: clientSecretOf(signIn),
    agent: new EnvironmentAgent(),
    endpoints() {
      if (found && found.until > clock.now()) return found.endpoints;
      const asked = (found = { endpoints: endpointsOf(signIn, origin), until: Infinity });
      void asked.endpoints
        .catch((error: unknown) => log.warn({ error: loggable(error) }, "Nobody can sign in at the moment"))
        .finally(() => (asked.until = clock.now() + DISCOVERY_MS));
      return asked.endpoints;
    },
    async admit(answer) {
      const person =
        "accessToken" in answer
          ? await personFromGitHub(signIn, answer.accessToken)
          : personFromClaims(signIn, answer.idToken, answer.userinfo);
      log.info({ actor: person.name }, "Somebody signed in");
      if (person.groupsOmitted)
        log.warn({ actor: person.name }, "The provider left out somebody's groups, so no role comes from them");
      return openSession(person, signIn, projects.settings, clock.now());
    },
  };
}

export async function openAuthentication(
  installation: Installation,
  site: Site,
  port: number,
  log: Logger,
): Promise<{ auth: Authentication; credentials: Credentials }> {
  const { projects, clock } = installation;
  const { signIn } = site;
  const ledger = new Ledger(installation);
  const adminToken = process.env.OFFSHOOT_ADMIN_TOKEN;
  const cookies = await cookiesOf(installation, site, port);
  const realm = sha256(`logins ${cookies.secret}`).slice(0, 16);
  const credentials = new Credentials({ signIn, starter: localActor(), adminToken, realm, projects, ledger, clock });
  const provider = signIn && providerOf(installation, signIn, site.origin ?? `http://127.0.0.1:${port}`, log);
  // A provider that is away now may be back soon, and API tokens do not need it.
  provider?.endpoints().catch(() => undefined);

  const auth: Authentication = {
    origin: site.origin,
    provider,
    cookies,
    readSession(header) {
      const token = sessionToken(header ?? "", `${cookies.prefix}.session`);
      return decode({ token, secret: cookies.secret }).catch(() => null);
    },
    byLink: (token) => credentials.byLink(token),
    bySession: (content) => credentials.bySession(content),
    failed: (address, attempt) => credentials.throttle.failed(address, sha256(attempt)),
    async claimLogin(claim) {
      const login = await claimLogin(installation, { known: await ledger.current(RECHECK_MS), realm }, claim);
      if (login) {
        const details = { action: "login", detail: `${login.device} (${login.id})` };
        recordActivity({ ...installation, actor: { name: login.person } }, null, details);
      }
      return { origin: site.origin, login };
    },
    async signOut(content) {
      const session = Session.safeParse(content).data;
      const caller = session && (await credentials.bySession(session));
      // Anybody with an account at the provider can sign in and out, and must not crowd the others out of the list.
      if (caller && hasAnyRole(caller.rights)) await ledger.signOut(session.session, session.until);
    },
  };
  return { auth, credentials };
}
