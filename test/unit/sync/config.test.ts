import { expect, test } from "vitest";
import { forgePlace } from "@/lib/config/forge";
import { github } from "@/lib/forges/github";
import { load, refusal } from "@/test/unit/projects/fixtures";

const config = (forge: string, source = "{git: 'https://gitlab.example.com/acme/shop.git'}") =>
  load(`projects:\n  shop:\n    source: ${source}\n    forge: ${forge}\n`);

test("a token makes deploys wait for the pipeline, and a label launches its requests", async () => {
  const forgeOf = async (text: string) => (await config(text)).require("shop").forge;
  expect(await forgeOf("{type: GitLab, tokenEnv: T}")).toMatchObject({
    type: "gitlab",
    deployOn: "pipeline",
    launch: "manual",
  });
  expect(await forgeOf("{type: github, webhookSecretEnv: S, label: review}")).toMatchObject({
    deployOn: "push",
    launch: "merge-requests",
  });
});

test.each([
  ["{type: gitlub}", "type", "gitlab"],
  ["{type: gitlab, tokenEnv: ghp_secretvalue}", "tokenEnv", "name alone"],
  ["{type: gitlab, launch: merge-requests}", "launch", "tokenEnv"],
  ["{type: gitlab, tokenEnv: T, launch: manual, label: review}", "label", "Remove one"],
  ["{type: git, deployOn: pipeline}", "deployOn", "gitlab or github"],
  ["{type: gitea, app: {id: 1, privateKeyEnv: K}}", "app", "tokenEnv"],
  ["{type: github, tokenEnv: T, app: {id: 1, privateKeyEnv: K}}", "app", "Remove one"],
  ["{type: github, app: {id: 1, privateKeyEnv: '-----BEGIN secretvalue'}}", "app.privateKeyEnv", "name alone"],
  ["{type: gitlab, tokenEnv: T, requiredChecks: [build]}", "requiredChecks", "Remove it"],
  ["{type: git, poll: 10ms}", "poll", "30s"],
  ["{type: gitlab, url: 'https://user:secretvalue@example.com'}", "url", "https://"],
])("%s is refused at its key, with a fix and no secret", async (forge, key, fix) => {
  const { problems } = await refusal(config(forge));
  expect(problems).toMatchObject([{ field: `projects.shop.forge.${key}`, line: 4, fix: expect.stringContaining(fix) }]);
  expect(JSON.stringify(problems)).not.toContain("secretvalue");
});

test.each([
  ["{directory: .}", "needs a Git source"],
  ["{git: ./shop}", "where the forge is"],
])("a forge with a token cannot go with the source %s", async (source, words) => {
  const { problems } = await refusal(config("{type: gitlab, tokenEnv: T}", source));
  expect(problems).toMatchObject([{ message: expect.stringContaining(words) }]);
});

test.each([
  [
    "https://oauth2@git.example.com:8443/acme/web/shop.git/",
    undefined,
    "https://git.example.com:8443",
    "acme/web/shop",
  ],
  ["git@github.com:acme/shop.git", undefined, "https://github.com", "acme/shop"],
  ["ssh://git@git.example.com:2222/acme/shop", undefined, "https://git.example.com", "acme/shop"],
  [
    "https://example.com/gitlab/acme/shop.git",
    "https://example.com/gitlab/",
    "https://example.com/gitlab",
    "acme/shop",
  ],
  ["file:///srv/shop.git", undefined, undefined, undefined],
])("the forge of %s is found", (git, written, url, repository) => {
  expect(forgePlace({ url: written }, git)).toEqual({ url, repository });
});

test.each([
  ["https://github.com", "https://api.github.com"],
  ["https://acme.ghe.com", "https://api.acme.ghe.com"],
  ["https://github.example.com", "https://github.example.com/api/v3"],
])("the API of %s is %s", (url, api) => expect(github.apiAddress(url)).toBe(api));
