import type { Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { startTeam, type Team } from "../support/identity/team";
import { button, expect, test as base } from "./fixtures";

const accounts = {
  developer: { email: "developer@example.com", groups: ["store"] },
  operator: { email: "operator@example.com" },
  viewer: { email: "viewer@example.com" },
  storeAdmin: { email: "store-admin@example.com" },
};

interface Fixtures {
  /** Opens a page in a browser of that account's own. */
  open: (account: keyof typeof accounts, address: string, prepare?: (page: Page) => Promise<unknown>) => Promise<Page>;
}

/** A server with sign-in on the demo's cluster. Its projects, store and outlet, are both the example. */
export const test = base.extend<Fixtures, { team: Team }>({
  team: [
    async ({ demo }, use) => {
      const project = { ...parse(readFileSync(demo.config, "utf8")).projects.shop, source: { git: demo.repository } };
      const roles = { developer: { groups: ["store"] } };
      const team = await startTeam({
        accounts,
        env: { KUBECONFIG: demo.kubeconfig },
        settings: () => ({
          roles: { operator: { emails: [accounts.operator.email] }, viewer: { emails: [accounts.viewer.email] } },
          projects: {
            store: { ...project, roles: { ...roles, admin: { emails: [accounts.storeAdmin.email] } } },
            outlet: { ...project, roles },
          },
        }),
      });
      await use(team);
      await team.stop();
    },
    { scope: "worker" },
  ],
  open: async ({ browser, team, expectedFailures }, use) => {
    const pages: Page[] = [];
    const logged: string[] = [];
    await use(async (account, address, prepare) => {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
      pages.push(page);
      page.on("console", (message) => logged.push(`${message.text()} (${message.location().url})`));
      page.on("pageerror", (error) => logged.push(error.message));
      await page.goto(team.origin + address);
      await button(page, "Sign in with single sign-on").click();
      await page.getByLabel("Account").fill(account);
      await prepare?.(page);
      await button(page, "Continue").click();
      await expect(page.locator("header kbd")).toHaveText(/K/);
      return page;
    });
    for (const page of pages) await page.close();
    const { items } = await team.admin.json("GET", "/environments");
    for (const { name } of items) await team.admin.json("DELETE", `/environments/${name}`);
    expect(logged.filter((text) => !expectedFailures.some((pattern) => pattern.test(text)))).toEqual([]);
  },
});
