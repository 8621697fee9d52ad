import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type Page } from "@playwright/test";
import { EnvironmentList } from "@/lib/model/environment";
import { chromiumPath } from "@/test/browser/chromium";
import { changeInCluster, nameOf } from "./crowd";
import { median, ms, timed, type Figure } from "./figures";
import type { Rig } from "./rig";
import type { Server } from "./server";

const LOADS = 5;
const CHANGES_PER_SECOND = 50;
const SECONDS = 10;

/**
 * From the start of the navigation until the rows are there and the page's scripts have taken it over. The page times
 * itself, since Playwright's own waiting would first load a large script into it.
 */
async function untilUsable(page: Page, address: string): Promise<number> {
  await page.addInitScript(function check() {
    // Only the browser knows which key opens the palette, so the hint comes with hydration.
    const hydrated = document.querySelector("header kbd")?.textContent?.includes("K");
    if (hydrated && document.querySelector('[role="rowheader"] a')) console.info("usable", performance.now());
    else requestAnimationFrame(check);
  });
  // A new window starts processes of the browser's own, which would take a core from the load.
  await sleep(1500);
  const [said] = await Promise.all([
    page.waitForEvent("console", { predicate: (message) => message.text().startsWith("usable"), timeout: 120_000 }),
    page.goto(address, { waitUntil: "commit" }),
  ]);
  return Number(said.text().split(" ")[1]);
}

/** Half of the changes go to rows that are on the page. */
async function longestTask(rig: Rig, server: Server, page: Page, size: number): Promise<number> {
  const shown = EnvironmentList.parse(JSON.parse(await server.call("GET", "/environments"))).items;
  const observed = await page.evaluateHandle(() => {
    const seen = { longest: 0 };
    new PerformanceObserver((tasks) => {
      seen.longest = Math.max(seen.longest, ...tasks.getEntries().map(({ duration }) => duration));
    }).observe({ type: "longtask" });
    return seen;
  });
  const start = performance.now();
  const changes: Promise<void>[] = [];
  for (let change = 0; change < CHANGES_PER_SECOND * SECONDS; change++) {
    await sleep(Math.max(start + (change * 1000) / CHANGES_PER_SECOND - performance.now(), 0));
    const onPage = change % 2 === 0 ? shown[(change / 2) % shown.length]?.name : undefined;
    changes.push(changeInCluster(rig, onPage ?? nameOf((change * 37) % size), `mark-${change}`));
  }
  await Promise.all(changes);
  const last = `last-${Date.now()}`;
  await changeInCluster(rig, shown[0]?.name ?? "", last);
  await page.getByText(last).first().waitFor({ state: "attached" });
  return (await observed.jsonValue()).longest;
}

export async function benchPages(rig: Rig, server: Server, size: number): Promise<Figure[]> {
  const browser = await chromium.launch({ executablePath: chromiumPath() });
  try {
    const first = await browser.newContext();
    // A browser's very first page is slow whatever it shows.
    await (await first.newPage()).goto(new URL("/sign-in", server.link).href);
    await first.request.get(server.link);
    const storageState = await first.storageState();
    await first.close();
    // A new context has an empty cache.
    const open = (): Promise<Page> => browser.newPage({ storageState, viewport: { width: 1280, height: 900 } });
    const load = async (path: string, times: number): Promise<number[]> => {
      const loads: number[] = [];
      while (loads.length < times) {
        const page = await open();
        loads.push(await untilUsable(page, new URL(path, server.link).href));
        await page.close();
      }
      return loads;
    };
    // Clean-up comes first, before another page has had the server search for leftovers.
    const [cleanUp = NaN] = await load("/cleanup", 1);
    // A search that is under way would take a core from the next loads, so they wait for it.
    const searched = await timed(() => server.call("GET", "/queue"));
    const list = median(await load("/", LOADS));
    const later = await load("/cleanup", LOADS);

    const page = await open();
    await untilUsable(page, new URL("/", server.link).href);
    await sleep(1000);
    const longest = await longestTask(rig, server, page, size);
    const task = `The list's longest task while ${CHANGES_PER_SECOND} change each second`;
    return [
      ["The list page is usable, with an empty cache", ms(list), "1 s", list <= 1000],
      ["Clean-up is usable, at its first load from this server", ms(cleanUp), "1 s", cleanUp <= 1000],
      ["Its search for leftovers ends after a further", ms(searched)],
      ["Clean-up at later loads, with an empty cache", ms(median(later)), "1 s", median(later) <= 1000],
      [task, longest > 0 ? ms(longest) : "under 50 ms", "100 ms", longest <= 100],
    ];
  } finally {
    await browser.close();
  }
}
