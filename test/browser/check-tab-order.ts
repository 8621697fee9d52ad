import { expect, type Page } from "@playwright/test";

/** More presses than this without coming round is a trap. */
const mostPresses = 400;

/**
 * Goes once round the screen, or its dialog, with Tab. Every control must be reached, show that it has the focus, and
 * not be hidden under another. The focus and the scroll are put back.
 */
export async function checkTabOrder(page: Page, name: string) {
  // A menu and a list of choices take arrows and close on Tab, and the palette and a shell take Tab for themselves.
  if ((await page.locator("[role=menu], [data-radix-popper-content-wrapper], [cmdk-root], .xterm").count()) > 0) return;
  const walk = await page.evaluateHandle(() => {
    const [before, left, top] = [document.activeElement as HTMLElement, scrollX, scrollY];
    const scope = [...document.querySelectorAll("[role=dialog]")].at(-1) ?? document.body;
    const controls = [...scope.querySelectorAll<HTMLElement>("a[href], button, input, select, textarea, summary")];
    const [reached, faults] = [new Set<Element>(), [] as string[]];
    const fault = (what: string, element: Element) => faults.push(`${what}: ${element.outerHTML.slice(0, 300)}`);
    const hasRing = (element: Element | null) => element && getComputedStyle(element).outlineStyle !== "none";
    function shows(element: Element) {
      // The pointer cannot find it, as with the slider that lies over a chart.
      if (getComputedStyle(element).pointerEvents === "none") return true;
      const { x, y, width, height } = element.getClientRects()[0] ?? new DOMRect();
      const own = element.closest("label") ?? element;
      return [0.02, 0.25, 0.5, 0.75, 0.98].some((part) => {
        const hit = document.elementFromPoint(x + width * part, y + height * part);
        return hit && (own.contains(hit) || hit.contains(own));
      });
    }
    return {
      /** Whether the focus has come round. */
      note() {
        const element = document.activeElement!;
        if (reached.has(element)) return true;
        reached.add(element);
        if (element === document.body) return false;
        // A text field has its caret.
        const rings = [element, element.parentElement, ...element.children];
        if (!element.matches(":read-write") && !rings.some(hasRing)) fault("No ring", element);
        if (!shows(element)) fault("Hidden", element);
        return false;
      },
      end() {
        const missed = controls.filter((each) => each.tabIndex >= 0 && each.checkVisibility() && !reached.has(each));
        for (const each of missed) if (!each.matches(":disabled, [type=radio]")) fault("Not reached", each);
        (document.activeElement as HTMLElement).blur();
        before.focus({ preventScroll: true });
        scrollTo(left, top);
        return faults;
      },
    };
  });
  let presses = 0;
  do await page.keyboard.press("Tab");
  while (!(await walk.evaluate((each) => each.note())) && ++presses < mostPresses);
  expect.soft(await walk.evaluate((each) => each.end()), `${name}, with the keyboard`).toEqual([]);
}
