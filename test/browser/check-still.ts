import { expect, type Locator, type Page, type Route } from "@playwright/test";
import { setTimeout as sleep } from "node:timers/promises";

interface LayoutShift extends PerformanceEntry {
  hadRecentInput: boolean;
  sources: { node: Node | null; previousRect: DOMRect; currentRect: DOMRect }[];
}

/** Chromium excuses whatever moves within 500 ms of a key or a click. */
const latency = 600;
const answers = /\/api\/v1\/(?!events)/;

/** Text moves a little when its font comes after the first paint, which is up to the network and not to the page. */
function markFonts() {
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  addEventListener("DOMContentLoaded", async () => {
    await painted();
    await document.fonts.ready;
    await painted();
    performance.mark("fonts");
  });
}

/** On a page that was loaded after `since`, shifts count from the fonts mark. */
function hasStartingPoint(since: number): boolean {
  return since > performance.timeOrigin || performance.getEntriesByName("fonts").length > 0;
}

async function shiftsSince(since: number): Promise<string[]> {
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const observer = new PerformanceObserver(() => undefined);
  observer.observe({ type: "layout-shift", buffered: true });
  const shifts = observer.takeRecords() as LayoutShift[];
  observer.disconnect();
  const start = since - performance.timeOrigin;
  const from = start > 0 ? start : performance.getEntriesByName("fonts")[0]!.startTime;
  return shifts
    .filter((shift) => !shift.hadRecentInput && shift.startTime >= from)
    .flatMap((shift) => shift.sources)
    .map(({ node, previousRect: was, currentRect: is }) => {
      const what = node instanceof Element ? node.outerHTML : node?.textContent;
      return `${Math.round(is.x - was.x)} px right and ${Math.round(is.y - was.y)} px down: ${what?.slice(0, 200)}`;
    });
}

/**
 * Does `act`, such as opening a page or a dialog, on a slow network, so that the loading state is painted. Nothing on
 * screen may have moved by the time that `arrived` shows.
 */
export async function checkStill(page: Page, act: () => Promise<unknown>, arrived: Locator) {
  const held: Promise<void>[] = [];
  // The page may have given up on the request meanwhile.
  const delay = (route: Route) => void held.push(sleep(latency).then(() => route.fallback().catch(() => undefined)));
  await page.addInitScript(markFonts);
  await page.route(answers, delay);
  const since = await page.evaluate(() => performance.timeOrigin + performance.now());
  await act();
  await expect(arrived).toBeVisible();
  await Promise.all(held);
  await page.unroute(answers, delay);
  await expect
    .poll(() => page.evaluate(hasStartingPoint, since), { message: `The fonts mark on ${page.url()}` })
    .toBe(true);
  expect.soft(await page.evaluate(shiftsSince, since), `What moved on ${page.url()}`).toEqual([]);
}
