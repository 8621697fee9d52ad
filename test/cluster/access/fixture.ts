import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { makeProject } from "@/test/cluster/server/fixture";
import { startTeam, type Caller, type Team } from "@/test/support/identity/team";
import { kubectl, uniqueName } from "@/test/support/kubectl";

export const roles = ["viewer", "developer", "operator", "admin"] as const;

const rolesOf = (prefix: string) => Object.fromEntries(roles.map((role) => [role, { groups: [`${prefix}-${role}`] }]));

/**
 * A server with the projects `shop` and `blog`, for all of a file's tests. The account `shop-viewer` is in the group of
 * that name, which has that role in `shop`; `all-viewer` has it everywhere. `second-developer` is another of `shop`.
 */
export function useTeam() {
  const project = makeProject();
  const namespace = uniqueName("team");
  const control = `${namespace}-control`;
  const common = { source: { git: join(project.folder, "shop") }, manifests: "deploy", namespace, ttl: "1d" };
  const settings = {
    roles: rolesOf("all"),
    projects: { shop: { ...common, roles: rolesOf("shop") }, blog: { ...common, roles: rolesOf("blog") } },
  };
  const names = ["shop", "blog", "all"].flatMap((prefix) => roles.map((role) => `${prefix}-${role}`));
  const accounts = {
    ...Object.fromEntries(names.map((name) => [name, { email: `${name}@example.com`, groups: [name] }])),
    "second-developer": { email: "second-developer@example.com", groups: ["shop-developer"] },
    stranger: { email: "stranger@example.com", groups: ["elsewhere"] },
  };
  const fixture = { project, namespace, control, settings, accounts, team: undefined as unknown as Team, as };

  const sessions = new Map<string, Promise<Caller>>();
  function as(account: string) {
    if (!sessions.has(account)) sessions.set(account, fixture.team.signIn(account));
    return sessions.get(account)!;
  }

  beforeAll(async () => {
    await kubectl(["create", "namespace", namespace]);
    const env = { OFFSHOOT_NAMESPACE: control, OFFSHOOT_PROXIES: "1" };
    fixture.team = await startTeam({ accounts, settings: () => settings, env });
  });
  afterAll(async () => {
    await fixture.team?.stop();
    project.remove();
    await kubectl(["delete", "namespace", namespace, control, "--ignore-not-found", "--wait=false"]);
  });
  return fixture;
}

/** Environments share a namespace, so each names its one object after itself. */
export const note = (text: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "\${ENVIRONMENT}"}\ndata: {text: ${text}}\n`;

/** An open stream's text so far, and the promise of its end. */
export async function listen(caller: Caller, path: string) {
  const response = await caller.send("GET", path);
  const stream = { text: "", ended: Promise.resolve(), close: () => reader.cancel() };
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  stream.ended = (async () => {
    for (let read = await reader.read(); !read.done; read = await reader.read()) stream.text += read.value;
  })();
  return stream;
}
