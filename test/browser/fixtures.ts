import { test as base, expect, type Page } from "@playwright/test";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { cli, startDemo, type Demo } from "../support/demo";

interface Fixtures {
  /** The HTTP statuses that a test provokes. Chromium logs each, and any other message fails the test. */
  expectedFailures: RegExp[];
  api: (method: string, path: string, body?: unknown) => Promise<any>;
  /** Launches a new branch of the example, waits for its rollout to end, and gives the environment's name. */
  launch: (branch: string, edits?: Parameters<Demo["commit"]>[2], labels?: Record<string, string>) => Promise<string>;
  offshoot: (...args: string[]) => Promise<string>;
}

export const test = base.extend<Fixtures, { demo: Demo }>({
  demo: [
    // eslint-disable-next-line no-empty-pattern
    async ({}, use) => {
      const demo = await startDemo();
      // The last two examples come after the first page, and would move rows under a test.
      const listed = async (path: string) =>
        (await fetch(`${demo.origin}/api/v1${path}`, { headers: { authorization: `Bearer ${demo.token}` } })).text();
      await expect.poll(() => listed("/environments?status=sleeping")).toContain("waiting-list");
      await expect.poll(() => listed("/queue?origin=leftover")).toContain("seat-prices");
      await use(demo);
      await demo.stop();
    },
    { scope: "worker", timeout: 600_000 },
  ],

  baseURL: ({ demo }, use) => use(demo.origin),

  // eslint-disable-next-line no-empty-pattern
  expectedFailures: ({}, use) => use([]),

  context: async ({ context, demo, expectedFailures }, use) => {
    const logged: string[] = [];
    context.on("console", (message) => logged.push(`${message.text()} (${message.location().url})`));
    context.on("weberror", (error) => logged.push(error.error().message));
    await context.request.get(demo.address, { maxRedirects: 0 });
    await use(context);
    expect(logged.filter((text) => !expectedFailures.some((pattern) => pattern.test(text)))).toEqual([]);
  },

  api: ({ demo }, use) =>
    use(async (method, path, body) => {
      const headers = { authorization: `Bearer ${demo.token}`, "content-type": "application/json" };
      const response = await fetch(`${demo.origin}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
      const answer = await response.json();
      expect(response.ok, JSON.stringify(answer)).toBe(true);
      return answer;
    }),

  launch: ({ demo, api }, use) =>
    use(async (branch, edits, labels) => {
      await demo.commit(branch, `Start ${branch}`, edits);
      return (await api("POST", "/deploys?wait=ready", { project: "shop", branch, labels })).environment;
    }),

  offshoot: ({ demo }, use) =>
    use(async (...args) => {
      const env = { ...process.env, KUBECONFIG: demo.kubeconfig };
      return (await promisify(execFile)(process.execPath, [cli, ...args], { env })).stdout;
    }),
});

/** Opens a page and waits until it answers to clicks, which the server's first paint does not yet. */
export async function visit(page: Page, address: string) {
  await page.goto(address);
  await expect(page.locator("header kbd")).toHaveText(/K/);
}

export const statusOf = (page: Page) => page.getByRole("status", { name: "Status" });
export const button = (page: Pick<Page, "getByRole">, name: string) => page.getByRole("button", { name, exact: true });
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const rowOf = (page: Page, title: string) =>
  page.getByRole("row").filter({ has: page.getByRole("link", { name: title, exact: true }) });
export { expect };
