import { expect, test } from "vitest";
import { forgeSecrets, LocalForge } from "@/test/support/forge/local-forge";
import { startTeam } from "@/test/support/identity/team";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { note } from "./fixture";

const accounts = {
  author: { groups: ["other", "Acme/Docs", "Acme/Shop"] },
  colleague: { groups: ["acme/shop"] },
  verified: { email: "Tester@Example.com" },
  unverified: { email: "admin@example.com", verified: false },
};

test.concurrent.for(["gitlab", "github"] as const)(
  "people sign in through %s, and a request's author owns its environment",
  async (type, { onTestFinished }) => {
    const forge = await LocalForge.start(type, { "app.yaml": note("first") });
    const namespace = uniqueName(type);
    await kubectl(["create", "namespace", namespace]);
    const roles = { developer: { groups: ["acme/shop"] } };
    // `home` says that its forge is the one that signs people in. It has no token, so nothing is asked of that address.
    const project = (url: string) =>
      forge.project({ url, tokenEnv: undefined, launch: "merge-requests" }, { namespace, roles });
    const team = await startTeam({
      type,
      accounts,
      env: forgeSecrets,
      settings: (provider) => ({
        roles: { viewer: { domains: ["example.com"] }, admin: { emails: ["admin@example.com"] } },
        projects: { home: project(provider), abroad: project(forge.url) },
      }),
    });
    onTestFinished(async () => {
      await team.stop();
      forge.close();
      await kubectl(["delete", "namespace", namespace, team.server.namespace, "--wait=false"]);
    });

    const [author, colleague, verified, unverified] = await Promise.all(
      Object.keys(accounts).map((key) => team.signIn(key)),
    );
    const { rights } = await author!.json("GET", "/overview");
    expect(rights).toMatchObject({ name: "author", role: null, projects: { home: "developer" }, authorIn: ["home"] });
    expect((await verified!.json("GET", "/overview")).rights).toMatchObject({ role: "viewer", projects: {} });
    expect((await unverified!.ask("GET", "/overview")).status).toBe(403);

    forge.push("feature");
    const event = forge.open("feature", { author: "author" });
    for (const name of ["home", "abroad"]) {
      forge.webhook = `${team.origin}/api/v1/webhooks/${name}`;
      await forge.deliver(event);
    }
    const [abroad, home] = await eventually(async () => {
      const { items } = await author!.json("GET", "/environments?sort=name&status=ready");
      expect(items).toMatchObject([{ owner: "author" }, { owner: "author" }]);
      return items.map(({ name }: any) => `/environments/${name}`);
    });
    expect((await colleague!.ask("DELETE", home)).status).toBe(403);
    expect((await author!.ask("DELETE", abroad)).status, "a namesake on another forge").toBe(403);
    expect((await author!.ask("DELETE", home)).status).toBe(202);
  },
);
