import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { init } from "@/lib/config/init/init";
import { Projects } from "@/lib/config/projects";
import { runProgram } from "@/lib/programs/run";
import { folder, refusal, repository } from "@/test/unit/projects/fixtures";

const chart = join(import.meta.dirname, "../../../deploy/chart");
const team = { url: "offshoot.example.com", chart, namespace: "control" };

/** A forge whose host's name says nothing. It has Gitea's discovery document. */
const forge = createServer((_, response) =>
  response.end(JSON.stringify({ authorization_endpoint: `${home}/login/oauth/authorize` })),
);
let home: string;
beforeAll(async () => {
  await once(forge.listen(0, "127.0.0.1"), "listening");
  home = `http://127.0.0.1:${(forge.address() as AddressInfo).port}`;
});
afterAll(() => forge.close().closeAllConnections());

const manifests = `apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  imagePullSecrets:
    - name: registry
  containers:
    - image: registry.example.com/acme/shop:\${COMMIT}
    - image: registry.example.com/acme/api:latest
    - image: registry.example.com/acme/search:latest
    - image: mysql:8
  hostname: \${HOST}
`;

function checkout(remote: string) {
  const { path, git, commit } = repository();
  commit({ "deploy/pod.yaml": manifests, "services/search/main.go": "" });
  git(["remote", "add", "origin", remote]);
  return path;
}

test("a team's files lack only the client ID, and with it the server and the chart take them", async () => {
  const directory = checkout(`${home}/acme/shop.git`);
  const component = [checkout("git@git.example.com:acme/api.git"), join(directory, "services/search")];
  const { file, text, values, next } = await init({ directory, component, team });
  const given = [`--values=${join(directory, "offshoot.values.yaml")}`, `--set-file=config=${file}`];
  const render = () => runProgram("helm", ["template", "offshoot", chart, ...given, "--set=caBundle=PEM"]);
  expect((await refusal(Projects.load(file))).problems).toMatchObject([{ message: "signIn.clientId is missing." }]);
  expect((await render()).stderr).toContain("no signIn.clientId");

  writeFileSync(file, text.replace("clientId:", "clientId: pasted"));
  const { settings } = await Projects.load(file);
  expect(settings).toMatchObject({
    signIn: { type: "oidc", url: home, name: "Gitea" },
    roles: { admin: { groups: ["acme:owners"] }, developer: { groups: ["acme"] } },
    projects: [
      {
        source: { tokenEnv: "SHOP_TOKEN" },
        components: { api: { git: "https://git.example.com/acme/api.git" }, search: { paths: ["services/search"] } },
        url: "https://${ENVIRONMENT}.review.example.com",
        copy: [{ kind: "Secret", name: "registry" }],
        forge: { type: "gitea", launch: "merge-requests" },
      },
    ],
  });
  expect(Object.values(settings.projects[0]!.images)).toEqual([
    "registry.example.com/acme/api:${API_COMMIT}",
    "registry.example.com/acme/search:${SEARCH_COMMIT}",
  ]);
  expect(parse(values!)).toMatchObject({ image: { repository: "registry.example.com/acme/offshoot" } });
  expect((await render()).stdout).toMatch(/ca\.crt: "PEM".*NODE_EXTRA_CA_CERTS, value: \/etc\/offshoot\/ca\.crt/s);

  const steps = next.join("\n");
  const [, secret] = /SHOP_WEBHOOK_SECRET=(\w{40})/.exec(steps)!;
  expect(steps).toContain("Redirect URI: https://offshoot.example.com/api/auth/callback/oidc");
  expect(steps).toContain(`Address: https://offshoot.example.com/api/v1/webhooks/shop\nSecret: ${secret}`);
  expect(text + values).not.toContain(secret);
});

test("a cluster that cannot be asked gives no gate, and init says what that means", async () => {
  const directory = checkout("git@gitlab.example.com:acme/shop.git");
  const { text, found } = await init({ directory, team: { ...team, kubeconfig: join(folder(), "none") } });
  expect(parse(text)).toMatchObject({ signIn: { type: "gitlab", url: "https://gitlab.example.com" } });
  expect(parse(text)).not.toHaveProperty("gate");
  expect(found.join("\n")).toMatch(/Gate: +none, so anybody can open an environment: .*no kubeconfig/);
});

test("what cannot make a team's set-up is refused before anything is written", async () => {
  const directory = checkout(`${home}/acme/shop.git`);
  const codeOf = async (options: object) => (await refusal(init({ directory, team, ...options }))).code;
  for (const url of ["https://example.com/offshoot", "10.0.0.1", "https://a:b@example.com"])
    expect(await codeOf({ team: { ...team, url } })).toBe("bad-public-url");
  expect(await codeOf({ directory: repository().path })).toBe("no-remote");
  expect(await codeOf({ component: [directory] })).toBe("bad-component");
  writeFileSync(join(directory, "offshoot.values.yaml"), "# mine\n");
  expect(await codeOf({})).toBe("config-exists");
  expect(() => readFileSync(join(directory, "offshoot.yaml"))).toThrow("ENOENT");
});
