import { expect } from "vitest";
import { environmentName } from "@/lib/sources/names";
import { eventually } from "@/test/support/kubectl";
import { giteaRepository } from "./gitea";
import { projectOn, serveInLab } from "./server";

const SECRET = "a-long-enough-webhook-secret";

/** The dashboard's list. */
const events = ["push", "delete", "status", "pull_request_only", "pull_request_label", "pull_request_sync"];

export const note = { "note.json": { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "note" } } };

interface Setting {
  files?: Record<string, string | object>;
  /** Beside `type`, `launch` and the token. With a `webhook`, the timer never comes. */
  forge?: object;
  cloneFrom?: string;
  webhook?: "json" | "form";
  /** The top of offshoot.yaml, and the server's variables. */
  config?: object;
  env?: Record<string, string>;
  /** The server's name, as `serveInLab` takes it. */
  name?: string;
}

/** A repository on Gitea, and a server that follows its pull requests. */
export async function followGitea({ files = note, forge, cloneFrom, webhook, config, env, name }: Setting = {}) {
  const repository = await giteaRepository(files);
  const { name: project, api } = repository;
  const hearing = webhook ? { poll: "1d", webhookSecretEnv: "HOOK_SECRET" } : { poll: "1s" };
  const settings = {
    cloneFrom,
    forge: { type: "gitea", tokenEnv: "FORGE_TOKEN", launch: "merge-requests", ...hearing, ...forge },
  };
  const variables = { FORGE_TOKEN: repository.token, HOOK_SECRET: SECRET, ...env };
  const server = await serveInLab(
    { ...config, projects: { [project]: projectOn(repository, settings) } },
    variables,
    name,
  );
  const inbox = () => server.json("GET", "/inbox");
  const addWebhook = async (secret: string) => {
    const hook = { url: (await inbox()).forges[0].webhook, content_type: webhook, secret };
    await api("POST", "/hooks", { type: "gitea", active: true, events, config: hook });
  };
  if (webhook) await addWebhook(SECRET);

  const nameOf = (branch: string) => environmentName({ name: project }, branch);
  return {
    ...repository,
    server,
    variables,
    inbox,
    addWebhook,
    nameOf,
    open: (head: string, rest: object = {}, user?: string) =>
      eventually(() => api("POST", "/pulls", { title: `Change ${head}`, head, base: "main", ...rest }, user)),
    /** Gitea refuses until it has checked the request for conflicts. */
    merge: (number: number, rest: object = {}) =>
      eventually(() => api("POST", `/pulls/${number}/merge`, { Do: "merge", ...rest })),
    report: (commit: string, context: string, state: string) => api("POST", `/statuses/${commit}`, { context, state }),
    becomes: (branch: string, expected: object) =>
      eventually(async () => {
        const found = await server.json("GET", `/environments/${nameOf(branch)}`);
        expect(found).toMatchObject(expected);
        return found;
      }),
    /** Waits until this is all that the project has pending. */
    waits: (expected: object) => eventually(async () => expect((await inbox()).pending).toMatchObject([expected])),
    /** Waits until the request has one comment, which holds this. */
    commentSays: (number: number, text: string) =>
      eventually(async () => {
        const comments = await api("GET", `/issues/${number}/comments`);
        expect(comments).toMatchObject([{ body: expect.stringContaining(text) }]);
        return comments[0];
      }),
    verdict: (branch: string, commit: string) =>
      server.json("GET", `/projects/${project}/pipeline?${new URLSearchParams({ branch, commit })}`),
  };
}
