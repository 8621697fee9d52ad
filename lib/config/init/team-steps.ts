import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { forgeWords, webhookForm } from "@/lib/model/forge-words";
import { EMPTY_SERVICES, usualClasses } from "@/lib/stack/gate/controllers";
import type { DraftedConfig } from "./draft";
import type { Team } from "./team";
import { CLIENT_SECRET, imageRepository, signInType } from "./team-files";

/** Paths on the forge, and what to choose there. */
const forms = {
  gitlab: {
    application: ["/-/user_settings/applications", "confidential, with the scopes openid, profile and email"],
    token: ["/-/user_settings/personal_access_tokens", "the scope api"],
  },
  github: {
    application: ["/settings/applications/new", "and generate a client secret"],
    token: ["/settings/tokens/new", "the scope repo"],
  },
  gitea: {
    application: ["/user/settings/applications", "as a confidential client"],
    token: ["/user/settings/applications", "write:repository, write:issue and read:user"],
  },
};

export function shellWord(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** One step: its sentence, and then a line for each command or field. */
const step = (...lines: string[]): string => lines.join("\n");

function forgeSteps({ url, forge }: Team, callbackType: string, config: string): string[] {
  const form = forge.type && forms[forge.type];
  const [application, token] = [form?.application ?? [], form?.token ?? []];
  const redirect = `Redirect URI: ${url.origin}/api/auth/callback/${callbackType}`;
  if (!form) {
    return [
      step("Register a client with your OpenID Connect provider.", redirect, `Fill in signIn and roles in ${config}.`),
      `Make a token at ${forge.url} that reads the repositories.`,
    ];
  }
  return [
    step(
      `Register an OAuth application at ${forge.url}${application[0]}, ${application[1]}.`,
      redirect,
      `Copy its client ID into signIn.clientId in ${config}.`,
    ),
    `Make a token at ${forge.url}${token[0]} with ${token[1]}. Its user comments on requests, and must have write access.`,
  ];
}

/** What is left to do, in order. The webhook's secret is made here, and stored nowhere. */
export function teamSteps(team: Team, drafted: DraftedConfig, files: { config: string; values: string }): string[] {
  const { url, domain, forge, namespace, context, kubeconfig, chart, tokenEnv, webhookSecretEnv } = team;
  const { appVersion } = parse(readFileSync(join(chart, "Chart.yaml"), "utf8")) as { appVersion: string };
  const option = (name: string, value?: string): string => (value ? ` ${name}${shellWord(value)}` : "");
  const place = (contextFlag: string): string => option("--kubeconfig ", kubeconfig) + option(contextFlag, context);
  const kubectl = `kubectl${place("--context ")}`;
  const secret = randomBytes(20).toString("hex");
  const variables = [
    `${CLIENT_SECRET}=SECRET`,
    `${tokenEnv}=TOKEN`,
    ...(forge.type ? [`${webhookSecretEnv}=${secret}`] : []),
  ];
  const image = imageRepository(drafted);
  const authority = option("--set-file caBundle=", process.env.NODE_EXTRA_CA_CERTS);
  const isTraefik = usualClasses(team.gate?.ingressAnnotations ?? {}).includes("traefik");
  const webhook = `${url.origin}/api/v1/webhooks/${team.project}`;
  return [
    step(
      `Point ${url.host} and *.${domain} at the ingress controller, and give it a default certificate for both.`,
      ...(isTraefik ? [`Start Traefik with ${EMPTY_SERVICES}, or what sleeps never wakes.`] : []),
    ),
    ...forgeSteps(team, signInType(team), files.config),
    step(
      `Build the image in a checkout of Offshoot${image ? "" : `, and set image.repository in ${files.values}`}:`,
      `docker build --push -f deploy/Dockerfile -t ${image ?? "REPOSITORY"}:${appVersion} .`,
    ),
    step(
      "Store the secrets, with yours in the place of the values in capitals:",
      `${kubectl} create namespace ${namespace}`,
      `${kubectl} -n ${namespace} create secret generic offshoot-secrets ${variables.map((each) => `--from-literal=${each}`).join(" ")}`,
      ...drafted.pullSecrets.map(
        (name) =>
          `${kubectl} -n ${namespace} create secret docker-registry ${name} --docker-server=${image?.split("/")[0] ?? "REGISTRY"} --docker-username=USER --docker-password=PASSWORD`,
      ),
    ),
    step(
      "Install the server. The same command delivers later edits of either file:",
      `helm${place("--kube-context ")} upgrade --install offshoot ${shellWord(chart)} -n ${namespace} --wait -f ${files.values} --set-file config=${files.config}${authority}`,
    ),
    ...(forge.type
      ? [
          step(
            `Add a webhook in ${forgeWords[forge.type].name} to each repository, or once to ${forge.owner}:`,
            ...webhookForm(forge.type, webhook, secret),
          ),
        ]
      : []),
    step(
      `Check all of this, and then sign in at ${url.origin}:`,
      `${kubectl} -n ${namespace} exec deploy/offshoot -- offshoot doctor`,
    ),
  ];
}
