import type { Context } from "@/lib/operations/context";
import type { InboxItem } from "@/lib/model/forge";

/** With the lengths below, a project's inbox stays under a ConfigMap's 1 MiB. */
const MOST_ITEMS = 100;
const LONGEST = { event: 80, branch: 300, detail: 800 };

type Change = (items: InboxItem[]) => InboxItem[];

function bounded(items: InboxItem[]): InboxItem[] {
  return items.slice(0, MOST_ITEMS).map((item) => ({
    ...item,
    event: item.event.slice(0, LONGEST.event),
    branch: item.branch?.slice(0, LONGEST.branch) ?? null,
    detail: item.detail.slice(0, LONGEST.detail),
  }));
}

/** Writes one project's inbox. Changes that come during a write share the next one. */
export class InboxWriter {
  private next: { changes: Change[]; written: Promise<void> } | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: Context,
    private readonly project: string,
  ) {}

  /** Gives false for a repeat, which is only counted. */
  async add(item: InboxItem): Promise<boolean> {
    let isNew = true;
    await this.change((items) => {
      isNew = !items.some(({ id }) => id === item.id);
      return isNew
        ? [item, ...items]
        : items.map((old) => (old.id === item.id ? { ...old, repeats: old.repeats + 1 } : old));
    });
    return isNew;
  }

  /** Anybody can send a delivery that is refused, so all of them share one item and cannot crowd the others out. */
  refused(item: InboxItem): Promise<void> {
    return this.change((items) => {
      const old = items.find(({ id }) => id === item.id);
      return [{ ...item, repeats: old ? old.repeats + 1 : 0 }, ...items.filter((other) => other !== old)];
    });
  }

  /** Says what was done about deliveries. */
  settle(ids: string[], result: Pick<InboxItem, "outcome" | "environment" | "detail">): Promise<void> {
    return this.change((items) => items.map((item) => (ids.includes(item.id) ? { ...item, ...result } : item)));
  }

  private change(change: Change): Promise<void> {
    if (!this.next) {
      const changes: Change[] = [];
      const written = this.last.then(async () => {
        this.next = undefined;
        await this.context.store.inboxes.update(this.project, (items = []) =>
          bounded(changes.reduce((all, each) => each(all), items)),
        );
      });
      this.next = { changes, written };
      this.last = written.catch(() => undefined);
    }
    this.next.changes.push(change);
    return this.next.written;
  }
}
