import { posix } from "node:path";
import { forgePlace } from "@/lib/config/forge";
import { connect } from "@/lib/kube/cluster";
import type { KubeconfigChoice } from "@/lib/kube/kubeconfig";
import { textAt } from "@/lib/kube/path";
import { invalid, toOffshootError } from "@/lib/model/error";
import { within } from "@/lib/model/waiting";
import { askForgeType, forgeKeys, guessForge, type ForgeType } from "./forge";
import type { LocalRepository } from "./repository";

const CLUSTER_MS = 5000;

export interface TeamChoice extends KubeconfigChoice {
  url: string;
  /** The folder of Offshoot's chart, and the namespace to install it in. */
  chart: string;
  namespace: string;
}

interface FoundIngress {
  className?: string;
  /** Without it, `noGate` has the reason. */
  gate?: { ingressAnnotations: Record<string, string>; ingressClasses?: string[] };
  noGate?: string;
}

/** What the repository, the forge and the cluster say about a team's set-up. */
export interface Team extends Omit<TeamChoice, "url">, FoundIngress, ReturnType<typeof forgeKeys> {
  project: string;
  url: URL;
  /** Where environments' hosts are. */
  domain: string;
  /** `owner` is the organisation or group that the repository is in. */
  forge: { type?: ForgeType; url: string; git: string; owner: string };
  email?: string;
}

/** The pod has a token and no SSH key. */
export function overHttps(remote: string): string {
  const { url, repository } = forgePlace(undefined, remote);
  return /^https?:/i.test(remote) || !url ? remote : `${url}/${repository}.git`;
}

async function findIngress(choice: TeamChoice, origin: string): Promise<FoundIngress> {
  const { namespace } = choice;
  const cluster = connect(choice);
  const classes = await cluster.list({ apiVersion: "networking.k8s.io/v1", kind: "IngressClass" });
  const usual =
    classes.find(({ metadata }) => metadata.annotations?.["ingressclass.kubernetes.io/is-default-class"] === "true") ??
    (classes.length === 1 ? classes[0] : undefined);
  if (!usual) return { noGate: "the cluster has no default IngressClass" };
  const className = usual.metadata.name;
  const controller = textAt(usual, ["spec", "controller"]);
  const gate = (usualName: string, ingressAnnotations: Record<string, string>): FoundIngress => ({
    className,
    gate: { ingressAnnotations, ...(className !== usualName && { ingressClasses: [className] }) },
  });
  if (controller === "k8s.io/ingress-nginx") {
    return gate("nginx", {
      "nginx.ingress.kubernetes.io/auth-url": `http://offshoot.${namespace}.svc.cluster.local/gate?host=$host`,
      "nginx.ingress.kubernetes.io/auth-signin": `${origin}/enter`,
    });
  }
  if (controller !== "traefik.io/ingress-controller") return { className, noGate: `it knows none for ${controller}` };
  if ((await cluster.discovery.ofKinds(["Middleware.traefik.io"])).length === 0)
    return { className, noGate: "the cluster lacks Traefik's kind Middleware" };
  return gate("traefik", { "traefik.ingress.kubernetes.io/router.middlewares": `${namespace}-gate@kubernetescrd` });
}

/** A forge or a cluster that does not answer leaves its part to be filled in. */
export async function findTeam(choice: TeamChoice, project: string, repository: LocalRepository): Promise<Team> {
  const url = URL.parse(choice.url.includes("://") ? choice.url : `https://${choice.url}`);
  if (!url || !/^https?:\/\/([a-z0-9-]+\.)+[a-z][a-z0-9-]*\/$/.test(url.href)) {
    const fix = "Give a host's name with no port or path, such as --team https://offshoot.example.com.";
    throw invalid("bad-public-url", "--team is not an address that the server's Ingress can have.", fix);
  }
  const git = overHttps(repository.remote ?? "");
  const { url: home, repository: path = "" } = forgePlace(undefined, git);
  if (!home) {
    const fix = "Push it to your forge, and add that with `git remote add origin ADDRESS`.";
    throw invalid("no-remote", `${repository.top} has no remote that a team's server could fetch.`, fix);
  }
  const [type, ingress] = await Promise.all([
    guessForge(home, []) ?? askForgeType(home).then((asked) => asked ?? guessForge(home, repository.files)),
    within(CLUSTER_MS, findIngress(choice, url.origin)).catch((error: unknown) => ({
      noGate: `the cluster could not be asked (${toOffshootError(error).message})`,
    })),
  ]);
  return {
    ...choice,
    ...forgeKeys(project),
    ...(ingress ?? { noGate: "the cluster did not answer" }),
    project,
    url,
    domain: `review.${url.hostname.replace(/^[^.]+\.(?=.+\.)/, "")}`,
    forge: { type, url: home, git, owner: posix.dirname(path) },
    email: repository.email,
  };
}
