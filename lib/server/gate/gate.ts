import type { Logger } from "pino";
import type { Credentials } from "@/lib/access/credentials";
import { GatePasses } from "@/lib/access/gate-pass";
import { gateIn } from "@/lib/config/by-cluster";
import { clusterNames } from "@/lib/config/clusters";
import type { LiveIndex } from "@/lib/live/live-index";
import { UNATTENDED } from "@/lib/model/service";
import { forEachCluster } from "@/lib/operations/clusters";
import { contextFor, type Installation } from "@/lib/operations/context";
import type { Handler } from "@/lib/server/http/listener";
import type { Authentication } from "@/lib/server/runtime";
import { loggable } from "@/lib/service/log";
import { answerGate } from "./answer";
import { GateCodes } from "./codes";
import { ENTER_PATH, enterSite, type Entrance } from "./enter";
import { openGateMember } from "./members";
import { sendGateReply } from "./reply";
import { GATE_PATH, readGateRequest } from "./request";
import { watchSignOuts } from "./sign-outs";
import { GateSites } from "./sites";

interface GateOptions {
  installation: Installation & { index: LiveIndex };
  auth: Authentication;
  credentials: Credentials;
  /** The store's. */
  key: string;
  /** The dashboard's. */
  origin: string;
  log: Logger;
  lifetime: AbortSignal;
}

function openGate({ installation, auth, credentials, key, origin, log, lifetime }: GateOptions): Entrance {
  const { index, projects, clock } = installation;
  const context = { ...contextFor(installation, UNATTENDED, lifetime), index };
  const warn = (message: string) => (error: unknown, environment: string) =>
    log.warn({ environment, error: loggable(error) }, message);
  const passes = new GatePasses(key);
  const signedOut = watchSignOuts(context);
  const sites = new GateSites(() => installation.fleet?.all().length ?? 1);
  forEachCluster(installation, lifetime, (member, signal) =>
    sites.add(openGateMember(member, signal, warn, member.index === index ? key : undefined), signal),
  );
  return {
    passes,
    projects,
    clock,
    origin,
    sites,
    codes: new GateCodes(context, passes),
    readSession: (header) => auth.readSession(header),
    bySession: (content) => credentials.bySession(content, signedOut()),
  };
}

/**
 * Answers /gate and /enter, and passes all else on. It answers also without `gate` in offshoot.yaml, for the Ingresses
 * that were made with it, but then watches nothing until it is asked.
 */
export function withGateRoutes(options: GateOptions, next: Handler): Handler {
  const { settings } = options.installation.projects;
  let gate = clusterNames(settings).some((name) => gateIn(settings, name)) ? openGate(options) : undefined;
  return async (incoming, response) => {
    const { url = "", method } = incoming;
    const isEntry = method === "GET" && ENTER_PATH.test(url);
    if (!isEntry && !GATE_PATH.test(url)) return next(incoming, response);
    gate ??= openGate(options);
    if (isEntry) return sendGateReply(response, await enterSite(gate, incoming));
    const request = readGateRequest(incoming);
    sendGateReply(response, request ? await answerGate(gate, request) : { page: "misconfigured" }, request);
  };
}
