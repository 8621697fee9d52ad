import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { forgeOf } from "@/lib/controllers/branches/project-forge";
import { LocalApp } from "@/test/support/forge/github-app";
import { LocalForge } from "@/test/support/forge/local-forge";
import { REPOSITORY } from "@/test/support/forge/state";
import { folder, load, refusal, repository, serveOverHttp } from "@/test/unit/projects/fixtures";

afterEach(() => void vi.useRealTimers());

/** One address with GitHub's API and a private repository, both of which take only the app's tokens. */
async function install(settings: { git?: string; key?: string } = {}) {
  const local = await LocalForge.start("github", {});
  const app = (local.app = new LocalApp());
  const source = repository();
  const git = await serveOverHttp(source.path, undefined);
  const front = createServer((request, response) => {
    const { method, url, headers } = request;
    const isApi = url!.startsWith("/api/");
    if (!isApi && !app.takes(atob(headers.authorization?.slice(6) ?? "").replace("x-access-token:", "")))
      return void response.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end();
    const options = { method, headers: isApi ? headers : { ...headers, authorization: "" } };
    request.pipe(
      forward((isApi ? local.url : git.origin) + url, options, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      ),
    );
  }).listen(0, "127.0.0.1");
  await once(front, "listening");
  onTestFinished(() => (front.close().closeAllConnections(), local.close()));

  vi.stubEnv("APP_KEY", settings.key ?? app.privateKey).stubEnv("XDG_CACHE_HOME", folder());
  const url = `http://127.0.0.1:${(front.address() as AddressInfo).port}`;
  const forge = { type: "github", url, repository: REPOSITORY, app: { id: app.id, privateKeyEnv: "APP_KEY" } };
  const projects = await load(
    JSON.stringify({ projects: { shop: { source: { git: settings.git ?? `${url}/shop.git` }, forge } } }),
  );
  const project = projects.require("shop");
  const head = () => projects.lookUp(project, ["refs/heads/main"]);
  return { app, project, source, head, api: forgeOf(project, Date)!.api! };
}

test("an app's token serves the API and Git, is for this repository alone, and is renewed within its hour", async () => {
  const { app, api, project, source, head } = await install();
  expect(project.forge).toMatchObject({ deployOn: "pipeline" });
  const use = () => Promise.all([api.openRequests(), api.openRequests(), head()]);
  expect(await use()).toEqual([[], [], source.first]);
  expect([...app.tokens.values()]).toMatchObject([{ repositories: ["shop"] }]);

  vi.useFakeTimers({ toFake: ["Date"] });
  for (const [minutes, tokens] of [
    [50, 1],
    [8, 2],
    [120, 3],
  ] as const) {
    vi.setSystemTime(Date.now() + minutes * 60_000);
    expect(await use()).toEqual([[], [], source.first]);
    expect(app.tokens.size).toBe(tokens);
  }
});

test("a token that was revoked is replaced at once", async () => {
  const { app, api } = await install();
  await api.openRequests();
  for (const token of app.tokens.values()) token.expiry = 0;
  expect(await api.openRequests()).toEqual([]);
});

test("a source on another host than the forge never gets the app's token", async () => {
  const elsewhere = await serveOverHttp(repository().path, "its-own-token");
  const { app, head } = await install({ git: `${elsewhere.origin}/shop.git` });
  expect(await refusal(head())).toMatchObject({ code: "git-credentials" });
  expect(app.tokens.size).toBe(0);
});

test.each([
  ["", "is not set"],
  ["hunter2", "is no RSA key"],
  [new LocalApp().privateKey, "holds a key of that app"],
])("a key that will not do is named by its variable, and never shown (%#)", async (key, words) => {
  const { message, fix } = await refusal((await install({ key })).api.openRequests());
  expect(message + fix).toContain(words);
  expect(message + fix).toContain("APP_KEY");
  expect(message + fix).not.toMatch(/hunter2|BEGIN/);
});

test("an app that is not installed on the repository says so", async () => {
  const { app, api } = await install();
  app.installed = false;
  expect((await refusal(api.openRequests())).fix).toContain("Install the app");
});
