/** A `ref` for what must be seen when it appears. */
export function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** A `ref` for the selected tab of a list that is wider than a phone. Only the list scrolls, never the page. */
export function centreTab(tab: HTMLElement | null): void {
  const list = tab?.closest("[role=tablist]");
  if (!tab || !list) return;
  const [own, all] = [tab.getBoundingClientRect(), list.getBoundingClientRect()];
  list.scrollLeft += own.left - all.left - (all.width - own.width) / 2;
}
